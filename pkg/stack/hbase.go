package stack

import (
	"context"
	_ "embed" // the Maven project
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const hbaseVersion = "2.6.4" // as in hbase-pom.xml

//go:embed hbase-pom.xml
var hbasePOM []byte

const hbaseLog4j = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{HH:mm:ss} %p %c{1}: %m%n
`

// HBase is Apache HBase in one JVM: ZooKeeper, a master and a region server, on the local disk.
type HBase struct {
	*Process
	Addr string // ZooKeeper's, for --hbase
}

// HBaseOptions tune an HBase. The zero value suits a long run.
type HBaseOptions struct {
	Site  map[string]string // more properties for hbase-site.xml
	Quick bool              // trade top speed for a cheaper start
}

// StartHBase starts HBase on the data in dir. It needs Java 17 and, the first time, Maven.
func StartHBase(ctx context.Context, dir string, options HBaseOptions) (*HBase, error) {
	java, err := Find("java", "apt-get install openjdk-17-jre-headless")
	if err != nil {
		return nil, err
	}
	jars, err := FetchHBase(ctx)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	site := hbaseSite(dir, ports[0], ports[1], ports[2])
	maps.Copy(site, options.Site)
	classPath := filepath.Join(dir, "conf") + ":" + filepath.Join(jars, "*")
	h := &HBase{Addr: address(ports[0]), Process: &Process{
		Dir: dir, name: "hbase", ready: "Master has completed initialization",
		argv: slices.Concat([]string{java}, jvmFlags(options.Quick),
			[]string{"-cp", classPath, "org.apache.hadoop.hbase.master.HMaster", "start"}),
		prepare: func() error { return prepareHBase(dir, site) },
	}}
	if err := h.Restart(ctx); err != nil {
		return nil, err
	}
	return h, nil
}

// FetchHBase returns the folder of HBase's jars. The first call downloads them, about 120 MB.
func FetchHBase(ctx context.Context) (string, error) {
	jars, unlock, err := lockCache(ctx, "hbase-"+hbaseVersion)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(jars); err == nil {
		return jars, nil
	}
	maven, err := Find("mvn", "apt-get install maven")
	if err != nil {
		return "", err
	}
	part := jars + ".part"
	if err := writeFile(filepath.Join(part, "pom.xml"), string(hbasePOM)); err != nil {
		return "", err
	}
	if _, err := runTool(ctx, part, maven, "-B", "-q", "dependency:copy-dependencies",
		"-DincludeScope=runtime", "-DoutputDirectory=."); err != nil {
		return "", fmt.Errorf("download HBase: %w", err)
	}
	return jars, os.Rename(part, jars)
}

func hbaseSite(dir string, zooKeeperPort, masterPort, regionServerPort int) map[string]string {
	const sessionMillis = "600000" // or a thawed HBase would find its sessions expired, and abort
	return map[string]string{
		"hbase.cluster.distributed":              "false",
		"hbase.tmp.dir":                          filepath.Join(dir, "tmp"),
		"hbase.rootdir":                          "file://" + filepath.Join(dir, "hbase"),
		"hbase.unsafe.stream.capability.enforce": "false",
		"hbase.wal.provider":                     "filesystem",

		"hbase.zookeeper.quorum":                      loopback,
		"hbase.zookeeper.property.dataDir":            filepath.Join(dir, "zk"),
		"hbase.zookeeper.property.clientPortAddress":  loopback,
		"hbase.zookeeper.property.clientPort":         strconv.Itoa(zooKeeperPort),
		"hbase.zookeeper.property.maxSessionTimeout":  sessionMillis,
		"zookeeper.session.timeout.localHBaseCluster": sessionMillis,

		"hbase.master.hostname":              "localhost",
		"hbase.master.ipc.address":           loopback,
		"hbase.master.port":                  strconv.Itoa(masterPort),
		"hbase.master.info.port":             "-1",
		"hbase.unsafe.regionserver.hostname": "localhost",
		"hbase.regionserver.ipc.address":     loopback,
		"hbase.regionserver.port":            strconv.Itoa(regionServerPort),
		"hbase.regionserver.info.port":       "-1",

		// Waits that only a real cluster needs.
		"hbase.master.wait.on.regionservers.maxtostart": "1",
		"hbase.procedure.remote.dispatcher.delay.msec":  "10",
		"hbase.hfile.compaction.discharger.interval":    "1000",
	}
}

func prepareHBase(dir string, site map[string]string) error {
	// HBase keeps nothing lasting in ZooKeeper, and would wait for a killed JVM's sessions to expire.
	if err := os.RemoveAll(filepath.Join(dir, "zk")); err != nil {
		return err
	}
	var xml strings.Builder
	for _, name := range slices.Sorted(maps.Keys(site)) {
		fmt.Fprintf(&xml, "<property><name>%s</name><value>%s</value></property>\n",
			html.EscapeString(name), html.EscapeString(site[name]))
	}
	err := writeFile(filepath.Join(dir, "conf", "hbase-site.xml"), "<configuration>\n"+xml.String()+"</configuration>\n")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, "conf", "log4j.properties"), hbaseLog4j)
}

func jvmFlags(quick bool) []string {
	flags := []string{
		"-Xmx3g", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true",
		"-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
		"--add-modules=jdk.unsupported", "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
	}
	for _, pkg := range strings.Fields(`java.io java.nio sun.nio.ch java.lang java.lang.reflect java.util
		java.util.concurrent jdk.internal.ref jdk.internal.misc sun.net.dns sun.net.util`) {
		flags = append(flags, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
	}
	if quick {
		flags = append(flags, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms512m")
	}
	return flags
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
