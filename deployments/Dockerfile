# From the top of the checkout: docker build -f deployments/Dockerfile -t kudos .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/kudos ./cmd/kudos \
    && mkdir /out/state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/kudos /usr/local/bin/kudos
# A new volume takes this folder's owner.
COPY --from=build --chown=65532:65532 /out/state /var/lib/kudos
USER 65532:65532
# A container listens beyond loopback, so it needs a key first: run it once with "keys add NAME --scope admin".
ENV KUDOS_LISTEN=0.0.0.0:8080 KUDOS_DATA=/var/lib/kudos/data KUDOS_KEYS=/var/lib/kudos/keys.json KUDOS_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["kudos"]
CMD ["serve"]
