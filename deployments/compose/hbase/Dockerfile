# Apache publishes no HBase image. This is HBase in one JVM on a local disk, from the jars that the tests use.
FROM maven:3.9-eclipse-temurin-17 AS jars
WORKDIR /build
COPY pkg/stack/hbase-pom.xml pom.xml
RUN mvn -B -q dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=/jars

FROM eclipse-temurin:17-jre
RUN useradd --system --uid 10001 hbase && install -d -o hbase /data
COPY --from=jars /jars /opt/hbase/lib
COPY deployments/compose/hbase /opt/hbase/conf
USER 10001
ENTRYPOINT ["java", "@/opt/hbase/conf/jvm.options", "-cp", "/opt/hbase/conf:/opt/hbase/lib/*", "org.apache.hadoop.hbase.master.HMaster", "start"]
