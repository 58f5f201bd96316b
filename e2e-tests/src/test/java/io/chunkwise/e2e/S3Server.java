package io.chunkwise.e2e;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** s3proxy on the loopback address, serving one bucket from a folder. */
final class S3Server implements AutoCloseable {

    static final String BUCKET = "s3://bucket";
    private static final String KEY = "dummy";
    private static final String REGION = "us-east-1";

    private final String endpoint;
    private final JavaProcess process;

    S3Server(Path home) throws Exception {
        Path folder = Files.createDirectories(home.resolve("buckets/bucket"));
        this.endpoint = "http://" + JavaProcess.LOOPBACK + ":" + JavaProcess.freePort();
        Path properties =
                Files.write(
                        home.resolve("s3proxy.properties"),
                        List.of(
                                "s3proxy.endpoint=" + endpoint,
                                "s3proxy.authorization=aws-v2-or-v4",
                                "s3proxy.identity=" + KEY,
                                "s3proxy.credential=" + KEY,
                                "s3proxy.ignore-unknown-headers=true",
                                "jclouds.provider=filesystem-nio2",
                                "jclouds.identity=" + KEY,
                                "jclouds.credential=" + KEY,
                                "jclouds.filesystem.basedir=" + folder.getParent()));
        this.process =
                JavaProcess.start(
                        home.resolve("s3proxy.log"),
                        Programs.jars("s3proxy"),
                        Map.of(),
                        List.of("org.gaul.s3proxy.Main", "--properties", properties.toString()));
    }

    S3Server awaitStart() throws Exception {
        process.awaitLog("Started");
        return this;
    }

    /** For either of Flink's S3 plugins. */
    Map<String, String> flinkOptions() {
        return Map.of(
                "s3.endpoint",
                endpoint,
                "s3.region",
                REGION,
                "s3.endpoint.region",
                REGION,
                "s3.access-key",
                KEY,
                "s3.secret-key",
                KEY,
                "s3.path-style-access",
                "true",
                "s3.path.style.access",
                "true",
                "fs.s3a.aws.credentials.provider",
                "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
    }

    /** The same, as the options of a Lance table. */
    String lanceOptions() {
        return Map.of(
                        "aws_endpoint",
                        endpoint,
                        "aws_region",
                        REGION,
                        "aws_access_key_id",
                        KEY,
                        "aws_secret_access_key",
                        KEY,
                        "allow_http",
                        "true")
                .entrySet()
                .stream()
                .map(option -> ", 'storage." + option.getKey() + "' = '" + option.getValue() + "'")
                .collect(Collectors.joining());
    }

    @Override
    public void close() {
        process.close();
    }
}
