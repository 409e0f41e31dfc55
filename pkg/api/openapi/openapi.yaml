openapi: 3.0.3
info:
  title: Kudos
  version: "1"
  description: |
    Exact, durable likes and reactions. A write is acknowledged once it is on disk, and a read that
    names a user shows that user's acknowledged writes. An item or user that nobody has touched has count 0.

    Percent-encode ids in paths, where `+` is a plus. An unknown query parameter or JSON field is a 400.
    A body is at most 4 MiB. If the server has keys, `x-scope` is the scope that an operation needs;
    `admin` includes `write`, which includes `read`.
servers: [{url: /}]
security: [{key: []}]
tags:
  - {name: writes, description: "Like, unlike and erase."}
  - {name: reads, description: "Counts, lists and the change feed."}
  - {name: node, description: What one node says of itself.}
  - {name: admin, description: Operating. These need a key with no limit of spaces.}

paths:
  /v1/spaces/{space}/items/{item}/likes/{user}:
    parameters:
      - $ref: "#/components/parameters/space"
      - $ref: "#/components/parameters/item"
      - $ref: "#/components/parameters/user"
      - $ref: "#/components/parameters/wait"
    put:
      operationId: like
      x-scope: write
      tags: [writes]
      summary: Like an item, or change the kind of a like
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                kind: {$ref: "#/components/schemas/Kind"}
            example: {kind: like}
      responses:
        "200": {$ref: "#/components/responses/Applied"}
        "202": {$ref: "#/components/responses/Logged"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: unlike
      x-scope: write
      tags: [writes]
      summary: Take a like back
      responses:
        "200": {$ref: "#/components/responses/Applied"}
        "202": {$ref: "#/components/responses/Logged"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/events:
    post:
      operationId: sendEvents
      x-scope: write
      tags: [writes]
      summary: Write up to 1,000 events
      description: If any event is invalid none is written, and the 400 lists them under `errors`.
      parameters: [{$ref: "#/components/parameters/wait"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [events]
              properties:
                mode:
                  type: string
                  enum: [live, history]
                  description: |
                    `live`: ordinary writes in the order sent; `at` is only the time shown.
                    `history`: the latest `at` wins, and any live write outranks them all.
                    It may be left out, meaning `live`, only if no event has an `at`.
                events: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Event"}}
            example:
              events: [{space: posts, item: "42", user: ada}, {space: posts, item: "42", user: bob, op: unlike}]
      responses:
        "200":
          description: With `wait=true`, the events are in the store.
          content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}
        "202":
          description: The events are on disk.
          content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/spaces/{space}/items/{item}:
    parameters: [{$ref: "#/components/parameters/space"}, {$ref: "#/components/parameters/item"}]
    get:
      operationId: getItem
      x-scope: read
      tags: [reads]
      summary: Count an item's likes
      parameters: [{$ref: "#/components/parameters/viewer"}]
      responses:
        "200":
          description: The item's summary.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: eraseItem
      x-scope: write
      tags: [writes]
      summary: Erase every like of an item
      responses:
        "202": {$ref: "#/components/responses/Logged"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/spaces/{space}/items:
    get:
      operationId: getItems
      x-scope: read
      tags: [reads]
      summary: Count the likes of up to 200 items
      parameters:
        - $ref: "#/components/parameters/space"
        - name: id
          in: query
          required: true
          description: Repeat it for each item. Commas never split ids.
          schema: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/ID"}}
          example: ["42", "43"]
        - $ref: "#/components/parameters/viewer"
      responses:
        "200": {$ref: "#/components/responses/Items"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/spaces/{space}/lookup:
    post:
      operationId: lookupItems
      x-scope: read
      tags: [reads]
      summary: Count the likes of up to 1,000 items
      parameters: [{$ref: "#/components/parameters/space"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [ids]
              properties:
                ids: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/SentID"}}
                viewer: {$ref: "#/components/schemas/SentID"}
            example: {ids: ["42", "43"], viewer: ada}
      responses:
        "200": {$ref: "#/components/responses/Items"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/spaces/{space}/items/{item}/likes:
    get:
      operationId: listItemLikes
      x-scope: read
      tags: [reads]
      summary: List who liked an item, newest first
      description: A walk returns exactly once every like that stood unchanged throughout it.
      parameters:
        - $ref: "#/components/parameters/space"
        - $ref: "#/components/parameters/item"
        - name: user
          in: query
          description: Only these users' likes ("friends who liked"), in one page. Repeat it for each.
          schema: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/ID"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: A page of likers.
          content: {application/json: {schema: {$ref: "#/components/schemas/ItemLikes"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/spaces/{space}/users/{user}/likes:
    get:
      operationId: listUserLikes
      x-scope: read
      tags: [reads]
      summary: List what a user liked in a space, newest first
      parameters:
        - $ref: "#/components/parameters/space"
        - $ref: "#/components/parameters/user"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: A page of items.
          content: {application/json: {schema: {$ref: "#/components/schemas/UserLikes"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/users/{user}:
    parameters: [{$ref: "#/components/parameters/user"}]
    get:
      operationId: getUser
      x-scope: read
      tags: [reads]
      summary: Count a user's likes
      description: A key limited to spaces sees only their counts.
      responses:
        "200":
          description: The user's totals.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: eraseUser
      x-scope: write
      tags: [writes]
      summary: Erase every like of a user
      description: It needs a key with no limit of spaces.
      responses:
        "202": {$ref: "#/components/responses/Logged"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/changes:
    get:
      operationId: listChanges
      x-scope: read
      tags: [reads]
      summary: Follow live changes
      description: |
        The feed carries each pair's latest state at least once, perhaps out of order: the highest
        version is the state. A page may be empty and still advance `next`. An expired cursor is a 410.
      parameters:
        - {name: cursor, in: query, schema: {type: string}, description: "A page's `next`, or `now`. Without it, the oldest change kept."}
        - $ref: "#/components/parameters/onlySpace"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: wait, in: query, schema: {type: string}, description: "How long to wait for a change, such as `30s`; at most `60s`."}
      responses:
        "200":
          description: A page of changes.
          content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/info:
    get:
      operationId: getInfo
      x-scope: read
      tags: [node]
      summary: Show the version, kinds and spaces
      responses:
        "200":
          description: What this node accepts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: getHealth
      x-scope: open
      security: []
      tags: [node]
      summary: Check that the process lives
      responses:
        "200": {$ref: "#/components/responses/OK"}
        default: {$ref: "#/components/responses/Problem"}

  /readyz:
    get:
      operationId: getReady
      x-scope: open
      security: []
      tags: [node]
      summary: Check that the node can do its role
      description: An API node can while it can log writes.
      responses:
        "200": {$ref: "#/components/responses/OK"}
        default: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      operationId: getMetrics
      x-scope: read
      tags: [node]
      summary: Read the Prometheus metrics
      description: It needs a key with no limit of spaces.
      responses:
        "200": {description: This node's metrics., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.json:
    get:
      operationId: getOpenAPI
      x-scope: open
      security: []
      tags: [node]
      summary: Read this description
      responses:
        "200": {description: OpenAPI 3., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}

  /console/:
    get:
      operationId: getConsole
      x-scope: open
      security: []
      tags: [node]
      summary: Open the web console
      responses:
        "200": {description: The page. Its other files lie beside it., content: {text/html: {}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/status:
    get:
      operationId: getStatus
      x-scope: admin
      tags: [admin]
      summary: Show the queues and the health of log, store and cache
      responses:
        "200":
          description: With the four counts at 0, every acknowledged write is in the store.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/hotkeys:
    get:
      operationId: listHotKeys
      x-scope: admin
      tags: [admin]
      summary: List hot and pinned items, over all nodes
      responses:
        "200":
          description: Hottest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/HotKeys"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/hotkeys/{space}/{item}:
    parameters: [{$ref: "#/components/parameters/space"}, {$ref: "#/components/parameters/item"}]
    put:
      operationId: pinHotKey
      x-scope: admin
      tags: [admin]
      summary: Pin an item in every node's memory
      responses:
        "204": {description: It is pinned.}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: evictHotKey
      x-scope: admin
      tags: [admin]
      summary: Unpin an item and evict it on every node
      responses:
        "204": {description: It is evicted.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/failures:
    get:
      operationId: listFailures
      x-scope: admin
      tags: [admin]
      summary: List writes that ran out of attempts
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/onlySpace"
        - {name: item, in: query, schema: {$ref: "#/components/schemas/ID"}, description: Only this item.}
        - $ref: "#/components/parameters/onlyUser"
      responses:
        "200":
          description: A page of the failure stream, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Failures"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/failures/{id}:
    delete:
      operationId: dropFailure
      x-scope: admin
      tags: [admin]
      summary: Drop a failure, and its writes, for good
      parameters: [{name: id, in: path, required: true, schema: {type: string}, example: "1"}]
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/failures/replay:
    post:
      operationId: replayFailures
      x-scope: admin
      tags: [admin]
      summary: Try failures again
      description: Events keep their versions, so a replay never undoes a later write. With no filter, all are replayed.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                ids: {type: array, items: {type: string}}
                space: {$ref: "#/components/schemas/Space"}
                item: {$ref: "#/components/schemas/SentID"}
                user: {$ref: "#/components/schemas/SentID"}
                dry_run: {type: boolean, description: Only count them.}
            example: {space: posts, dry_run: true}
      responses:
        "200":
          description: The number of failures, not of their events.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [replayed]
                properties:
                  replayed: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/audit:
    post:
      operationId: startAudit
      x-scope: admin
      tags: [admin]
      summary: Start an audit
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                dry_run: {type: boolean, description: Report differences without repairing them.}
            example: {dry_run: true}
      responses:
        "202":
          description: The audit that was requested, or that was already running.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getAudit
      x-scope: admin
      tags: [admin]
      summary: Show the latest audit
      responses:
        "200":
          description: Its report. The id is 0 if none ever ran.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/export:
    get:
      operationId: export
      x-scope: admin
      tags: [admin]
      summary: Stream every like
      description: It includes every write acknowledged before the call, and is a 503 if the backlog does not clear.
      parameters: [{$ref: "#/components/parameters/onlySpace"}, {$ref: "#/components/parameters/onlyUser"}]
      responses:
        "200":
          description: One like a line, grouped by user, and then the end mark. Without that mark it was cut short.
          headers: {Kudos-Changes-Cursor: {$ref: "#/components/headers/ChangesCursor"}}
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/ExportLine"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/admin/backup:
    get:
      operationId: backup
      x-scope: admin
      tags: [admin]
      summary: Stream a backup
      responses:
        "200":
          description: Checksummed bytes for `kudos restore`.
          headers: {Kudos-Changes-Cursor: {$ref: "#/components/headers/ChangesCursor"}}
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Problem"}

  /debug/pprof/{profile}:
    get:
      operationId: getProfile
      x-scope: admin
      tags: [admin]
      summary: Take a Go profile of this node
      parameters:
        - {name: profile, in: path, required: true, schema: {type: string}, example: heap}
        - {name: seconds, in: query, schema: {type: integer}, description: How long to sample.}
        - {name: debug, in: query, schema: {type: integer}, description: 1 or 2 for text.}
      responses:
        "200": {description: A profile for `go tool pprof`., content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: A key from `kudos keys add`. A server without `--keys` needs none.}

  parameters:
    space: {name: space, in: path, required: true, schema: {$ref: "#/components/schemas/Space"}, example: posts}
    item: {name: item, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}, example: "42"}
    user: {name: user, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}, example: ada}
    viewer: {name: viewer, in: query, schema: {type: string}, example: ada, description: Adds this user's own state. Empty means absent.}
    wait: {name: wait, in: query, schema: {type: boolean}, description: "Answer 200 once the write is in the store; after 5 s, the plain 202."}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    cursor: {name: cursor, in: query, schema: {type: string}, description: The `next` of the page before.}
    since: {name: since, in: query, schema: {type: string, format: date-time}, description: Only likes at or after this time.}
    until: {name: until, in: query, schema: {type: string, format: date-time}, description: Only likes before this time.}
    onlySpace: {name: space, in: query, schema: {$ref: "#/components/schemas/Space"}, description: Only this space.}
    onlyUser: {name: user, in: query, schema: {$ref: "#/components/schemas/ID"}, description: Only this user.}

  headers:
    ChangesCursor: {required: true, schema: {type: string}, description: A cursor for `/v1/changes` from before the copy began.}

  responses:
    OK:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [status]
            properties:
              status: {type: string, enum: [ok]}
    Logged:
      description: The write is on disk.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [version]
            properties:
              version: {$ref: "#/components/schemas/Version"}
    Applied:
      description: With `wait=true`, the write is in the store.
      content: {application/json: {schema: {$ref: "#/components/schemas/Applied"}}}
    Items:
      description: The items in the order asked.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [items]
            properties:
              items:
                type: array
                items: {oneOf: [{$ref: "#/components/schemas/Summary"}, {$ref: "#/components/schemas/Unknown"}]}
    Problem:
      description: An error (RFC 9457).
      headers:
        Retry-After: {schema: {type: integer}, description: "Seconds to wait, with 429 and 503."}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Space: {type: string, pattern: "^[a-z0-9_-]{1,32}$", description: The type of item. It needs no creation.}
    ID:
      type: string
      minLength: 1
      maxLength: 256
      description: 1 to 256 bytes of UTF-8 without control characters, other than `.` and `..`. Compared byte for byte.
    SentID:
      description: An id. A bare integer is taken digit for digit.
      oneOf: [{type: string, maxLength: 256}, {type: integer}]
    Kind: {type: string, description: "One of the server's kinds, of which the first is the default. Stored lower-cased, in NFC, without U+FE0F."}
    Time: {type: string, format: date-time, description: Returned in UTC with milliseconds., example: "2026-03-14T09:26:53.589Z"}
    Version: {type: integer, format: int64, minimum: 1, maximum: 9007199254740991, description: Higher wins., example: 1773480413589001}
    Count: {type: integer, format: int64, minimum: 0}
    Counts: {type: object, additionalProperties: {type: integer, format: int64, minimum: 1}, description: Counts by name. It holds no zeros.}
    Next: {type: string, description: The cursor of the next page. Absent on the last.}
    Stale: {type: boolean, description: "Present if the answer may be old, or may lack the named user's latest writes."}
    Erasing: {type: boolean, description: Present while an erasure is being swept.}

    Event:
      type: object
      additionalProperties: false
      required: [space, item, user]
      properties:
        space: {$ref: "#/components/schemas/Space"}
        item: {$ref: "#/components/schemas/SentID"}
        user: {$ref: "#/components/schemas/SentID"}
        op: {type: string, enum: [like, unlike], default: like}
        kind: {$ref: "#/components/schemas/Kind"}
        at: {type: string, format: date-time, description: At most five minutes ahead.}
    Accepted:
      type: object
      additionalProperties: false
      required: [accepted]
      description: The version is that of the live events, and is absent in history mode.
      properties:
        accepted: {$ref: "#/components/schemas/Count"}
        version: {$ref: "#/components/schemas/Version"}
      example: {accepted: 2, version: 1773480413589001}
    Summary:
      type: object
      additionalProperties: false
      required: [item, count, kinds]
      description: "`liked` appears only with a viewer, and `kind` only when `liked` is true."
      properties:
        item: {$ref: "#/components/schemas/ID"}
        count: {$ref: "#/components/schemas/Count"}
        kinds: {$ref: "#/components/schemas/Counts"}
        liked: {type: boolean}
        kind: {$ref: "#/components/schemas/Kind"}
        stale: {$ref: "#/components/schemas/Stale"}
        erasing: {$ref: "#/components/schemas/Erasing"}
      example: {item: "42", count: 3, kinds: {like: 2, love: 1}, liked: true, kind: love}
    Applied:
      type: object
      additionalProperties: false
      required: [item, count, kinds, liked, version, changed]
      description: The item's summary for the user who wrote.
      properties:
        item: {$ref: "#/components/schemas/ID"}
        count: {$ref: "#/components/schemas/Count"}
        kinds: {$ref: "#/components/schemas/Counts"}
        liked: {type: boolean}
        kind: {$ref: "#/components/schemas/Kind"}
        stale: {$ref: "#/components/schemas/Stale"}
        erasing: {$ref: "#/components/schemas/Erasing"}
        version: {$ref: "#/components/schemas/Version"}
        changed: {type: boolean, description: Whether this call made the difference.}
      example: {item: "42", count: 1, kinds: {like: 1}, liked: true, kind: like, version: 1773480413589001, changed: true}
    Unknown:
      type: object
      additionalProperties: false
      required: [item, unknown]
      description: An item that cannot be read now. It is not a count of 0.
      properties:
        item: {$ref: "#/components/schemas/ID"}
        unknown: {type: boolean, enum: [true]}
    ItemLikes:
      type: object
      additionalProperties: false
      required: [likes]
      properties:
        likes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [user, kind]
            properties:
              user: {$ref: "#/components/schemas/ID"}
              kind: {$ref: "#/components/schemas/Kind"}
              at: {$ref: "#/components/schemas/Time"}
        next: {$ref: "#/components/schemas/Next"}
        stale: {$ref: "#/components/schemas/Stale"}
      example: {likes: [{user: ada, kind: like, at: "2026-03-14T09:26:53.589Z"}]}
    UserLikes:
      type: object
      additionalProperties: false
      required: [likes]
      properties:
        likes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [item, kind]
            properties:
              item: {$ref: "#/components/schemas/ID"}
              kind: {$ref: "#/components/schemas/Kind"}
              at: {$ref: "#/components/schemas/Time"}
        next: {$ref: "#/components/schemas/Next"}
        stale: {$ref: "#/components/schemas/Stale"}
      example: {likes: [{item: "42", kind: like, at: "2026-03-14T09:26:53.589Z"}]}
    User:
      type: object
      additionalProperties: false
      required: [user, count, spaces]
      properties:
        user: {$ref: "#/components/schemas/ID"}
        count: {$ref: "#/components/schemas/Count"}
        spaces: {$ref: "#/components/schemas/Counts"}
        stale: {$ref: "#/components/schemas/Stale"}
        erasing: {$ref: "#/components/schemas/Erasing"}
      example: {user: ada, count: 5, spaces: {posts: 3, comments: 2}}
    Changes:
      type: object
      additionalProperties: false
      required: [changes, next]
      properties:
        changes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [space, item, user, liked, version]
            description: "`kind` and `at` appear only when `liked` is true."
            properties:
              space: {$ref: "#/components/schemas/Space"}
              item: {$ref: "#/components/schemas/ID"}
              user: {$ref: "#/components/schemas/ID"}
              liked: {type: boolean}
              kind: {$ref: "#/components/schemas/Kind"}
              at: {$ref: "#/components/schemas/Time"}
              version: {$ref: "#/components/schemas/Version"}
        next: {type: string}
    Info:
      type: object
      additionalProperties: false
      required: [version, kinds]
      properties:
        version: {type: string}
        kinds: {type: array, items: {$ref: "#/components/schemas/Kind"}}
        spaces: {type: array, items: {$ref: "#/components/schemas/Space"}, description: Absent when any is allowed.}
    Status:
      type: object
      additionalProperties: false
      required: [backlog, retrying, failed, erasing, lag_ms, log_used_percent, log, store, cache]
      properties:
        backlog: {type: integer, format: int64, minimum: 0, description: The log's last sequence minus its acknowledgement floor.}
        retrying: {$ref: "#/components/schemas/Count"}
        failed: {$ref: "#/components/schemas/Count"}
        erasing: {$ref: "#/components/schemas/Count"}
        lag_ms: {type: integer, format: int64, minimum: 0, description: Age of the oldest unapplied log message.}
        log_used_percent: {type: number, minimum: 0}
        log: {type: string, enum: [ok, full, down]}
        store: {type: string, enum: [ok, down]}
        cache: {type: string, enum: [ok, down]}
      example: {backlog: 0, retrying: 0, failed: 0, erasing: 0, lag_ms: 0, log_used_percent: 0, log: ok, store: ok, cache: ok}
    HotKeys:
      type: object
      additionalProperties: false
      required: [keys]
      properties:
        keys:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [space, item, reads_per_second, pinned]
            properties:
              space: {$ref: "#/components/schemas/Space"}
              item: {$ref: "#/components/schemas/ID"}
              reads_per_second: {type: number, minimum: 0}
              pinned: {type: boolean}
    Failures:
      type: object
      additionalProperties: false
      required: [failures]
      properties:
        failures:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, cause, attempts, failed_at, events]
            properties:
              id: {type: string}
              cause: {type: string}
              attempts: {$ref: "#/components/schemas/Count"}
              failed_at: {$ref: "#/components/schemas/Time"}
              events: {type: array, items: {$ref: "#/components/schemas/FailedEvent"}}
        next: {$ref: "#/components/schemas/Next"}
    FailedEvent:
      type: object
      additionalProperties: false
      required: [op, version]
      description: An erasure has only a user, or only a space and an item.
      properties:
        space: {$ref: "#/components/schemas/Space"}
        item: {$ref: "#/components/schemas/ID"}
        user: {$ref: "#/components/schemas/ID"}
        op: {type: string, enum: [like, unlike, erase]}
        kind: {$ref: "#/components/schemas/Kind"}
        at: {$ref: "#/components/schemas/Time"}
        version: {$ref: "#/components/schemas/Version"}
    Audit:
      type: object
      additionalProperties: false
      required: [id, running, rows, differences, repaired]
      properties:
        id: {$ref: "#/components/schemas/Count"}
        running: {type: boolean}
        dry_run: {type: boolean}
        rows: {$ref: "#/components/schemas/Count"}
        differences: {$ref: "#/components/schemas/Count"}
        repaired: {$ref: "#/components/schemas/Count"}
        skipped: {$ref: "#/components/schemas/Count"}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
        error: {type: string}
        findings:
          type: array
          maxItems: 100
          items:
            type: object
            additionalProperties: false
            required: [what]
            properties:
              what: {type: string}
              space: {$ref: "#/components/schemas/Space"}
              item: {$ref: "#/components/schemas/ID"}
              user: {$ref: "#/components/schemas/ID"}
    ExportLine:
      oneOf:
        - type: object
          additionalProperties: false
          required: [space, item, user, kind]
          properties:
            space: {$ref: "#/components/schemas/Space"}
            item: {$ref: "#/components/schemas/ID"}
            user: {$ref: "#/components/schemas/ID"}
            kind: {$ref: "#/components/schemas/Kind"}
            at: {$ref: "#/components/schemas/Time"}
        - type: object
          additionalProperties: false
          required: [end, count]
          properties:
            end: {type: boolean, enum: [true]}
            count: {$ref: "#/components/schemas/Count"}
    Problem:
      type: object
      additionalProperties: false
      required: [status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code: {$ref: "#/components/schemas/Code"}
        detail: {type: string, description: The cause and the fix.}
        errors:
          type: array
          description: The invalid events of a batch.
          items:
            type: object
            additionalProperties: false
            required: [index, code, detail]
            properties:
              index: {type: integer, minimum: 0}
              code: {$ref: "#/components/schemas/Code"}
              detail: {type: string}
      example: {title: Bad Request, status: 400, code: invalid_item, detail: item has 300 bytes; the limit is 256}
    Code:
      type: string
      description: |
        Stable; later releases may add more. A 503 to a write is `busy` if nothing was logged, and
        `outcome_unknown` if the write may still take effect.
      enum: [invalid_space, invalid_item, invalid_user, invalid_kind, invalid_time, invalid_op, invalid_mode,
        invalid_events, invalid_json, invalid_query, invalid_path, invalid_cursor, too_many, unauthorized, forbidden,
        not_found, method_not_allowed, timeout, cursor_expired, too_large, rate_limited, busy, outcome_unknown, unavailable, internal]
