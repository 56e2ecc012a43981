package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"starloom/executor/objects"
	"starloom/spec"
)

const loopback = "127.0.0.1"

func address(port int) string { return fmt.Sprint(loopback, ":", port) }

func (b *bench) toolPath(path string) string { return filepath.Join(b.tools, path) }

func (b *bench) install() {
	(&project{bench: b, dir: "."}).run("bench/peers/install")
}

// stopServer ends a server and returns its peak memory.
type stopServer func() (megabytes float64)

// serve starts a server and waits until it listens on the port.
func (p *project) serve(port int, args ...string) stopServer {
	server, logPath := p.command(args...), p.pathFor("server.log")
	p.do(func() error {
		// If the port were taken, the work would go to whatever server has it.
		listener, err := net.Listen("tcp", address(port))
		if err != nil {
			return fmt.Errorf("%w; choose another -port", err)
		}
		log, err := os.Create(logPath)
		if err = errors.Join(err, listener.Close()); err != nil {
			return err
		}
		defer log.Close()
		server.Stdout, server.Stderr = log, log
		return server.Start()
	})
	p.do(func() error {
		for end := time.Now().Add(3 * time.Minute); time.Now().Before(end) && p.ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if conn, err := net.Dial("tcp", address(port)); err == nil {
				return conn.Close()
			}
		}
		output, err := os.ReadFile(logPath)
		return errors.Join(fmt.Errorf("%s did not start:\n%s", filepath.Base(args[0]), output), err)
	})
	return func() float64 {
		if server.Process == nil {
			return 0
		}
		// The errors are dropped because they can only say that the server has ended.
		_, _ = server.Process.Kill(), server.Wait()
		return peakMegabytes(server.ProcessState)
	}
}

// sparkSubmit builds the command that starts Spark, so that every contender gets the same settings.
func (p *project) sparkSubmit(args ...string) []string {
	bin := p.toolPath("engines/python/bin")
	p.env = append(p.env, "PATH="+bin+":"+os.Getenv("PATH"), "PYSPARK_PYTHON="+bin+"/python")
	command := []string{bin + "/spark-submit", "--master", "local[*]", "--driver-memory", "6g",
		"--driver-class-path", p.toolPath("engines/jars/*"), "--driver-java-options", "-XX:+UseParallelGC"}
	for _, setting := range []string{
		"sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
		"sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog", "sql.sources.default=delta",
		"driver.bindAddress=" + loopback, "driver.host=" + loopback, "ui.enabled=false", "log.level=WARN",
		"connect.grpc.binding.address=" + loopback, fmt.Sprint("connect.grpc.binding.port=", p.port),
		"sql.warehouse.dir=" + p.dir + "/warehouse", "local.dir=" + p.dir + "/scratch", "sql.session.timeZone=UTC",
		fmt.Sprint("sql.shuffle.partitions=", 2*runtime.NumCPU()), "databricks.delta.snapshotPartitions=1",
		"sql.autoBroadcastJoinThreshold=200MB", "driver.maxResultSize=2g", "sql.artifact.isolation.enabled=false",
	} {
		command = append(command, "--conf", "spark."+setting)
	}
	return append(command, args...)
}

func (p *project) serveSpark() stopServer {
	return p.serve(p.port, p.sparkSubmit("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal")...)
}

func (b *bench) s3Endpoint() string { return "http://" + address(b.port+1) }

func (p *project) serveS3() stopServer {
	port := func(name string, offset int) string { return fmt.Sprintf("-%s.port=%d", name, p.port+offset) }
	return p.serve(p.port+1, p.toolPath("engines/seaweedfs/bin/weed"), "server", "-dir="+p.dir, "-ip="+loopback, "-ip.bind="+loopback,
		"-master.telemetry=false", "-s3", "-s3.port.iceberg=0", "-volume.max=200", "-master.volumeSizeLimitMB=256",
		port("s3", 1), port("master", 2), port("volume", 3), port("filer", 4))
}

// upload moves what is under `landing` to a bucket.
func (p *project) upload(bucket string, isNew bool) {
	endpoint, landing := p.s3Endpoint(), filepath.Join(p.dir, "landing")
	p.do(func() error {
		settings, err := config.LoadDefaultConfig(p.ctx)
		if err == nil && isNew {
			client := s3.NewFromConfig(settings, func(o *s3.Options) { o.BaseEndpoint, o.UsePathStyle = &endpoint, true })
			_, err = client.CreateBucket(p.ctx, &s3.CreateBucketInput{Bucket: &bucket})
		}
		return err
	})
	p.do(func() error {
		store, err := objects.Open(p.ctx, spec.S3{Endpoint: endpoint})
		if err != nil {
			return err
		}
		return errors.Join(store.PutFolder(p.ctx, "s3://"+bucket+"/", landing), os.RemoveAll(landing))
	})
}
