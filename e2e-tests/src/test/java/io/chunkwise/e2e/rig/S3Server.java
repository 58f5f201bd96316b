package io.chunkwise.e2e.rig;

import org.apache.flink.util.IOUtils;

import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/** s3proxy on the loopback address, serving one bucket from a folder, behind an {@link S3Gate}. */
public final class S3Server implements AutoCloseable {

    public static final String BUCKET = "bucket";

    private static final String KEY = "dummy";
    private static final String REGION = "us-east-1";

    private final S3Gate gate;
    private final String endpoint;
    private final JavaProcess process;

    /** Starts the process, and does not wait for it. */
    public S3Server() throws Exception {
        Path home = Programs.freshFolder("s3");
        Path buckets = Files.createDirectories(home.resolve("buckets/" + BUCKET)).getParent();
        int port = JavaProcess.freePort();
        this.gate = new S3Gate(port);
        this.endpoint = "http://" + JavaProcess.LOOPBACK + ":" + gate.port();
        Path properties =
                Files.write(
                        home.resolve("s3proxy.properties"),
                        List.of(
                                "s3proxy.endpoint=http://" + JavaProcess.LOOPBACK + ":" + port,
                                "s3proxy.authorization=aws-v2-or-v4",
                                "s3proxy.identity=" + KEY,
                                "s3proxy.credential=" + KEY,
                                "s3proxy.ignore-unknown-headers=true",
                                "jclouds.provider=filesystem-nio2",
                                "jclouds.identity=" + KEY,
                                "jclouds.credential=" + KEY,
                                "jclouds.filesystem.basedir=" + buckets));
        this.process =
                JavaProcess.start(
                        home,
                        Programs.jars("s3proxy", Programs.FLINK),
                        Map.of(),
                        List.of("org.gaul.s3proxy.Main", "--properties", properties.toString()));
    }

    public void awaitStart() throws Exception {
        process.awaitOutput("that it has started", output -> output.contains("Started"));
    }

    public S3Gate gate() {
        return gate;
    }

    /** Uploads an object. One that is copied into the server's folder would have no ETag. */
    public void put(String key, byte[] content) throws Exception {
        String resource = "/" + BUCKET + "/" + key;
        String date =
                DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US)
                        .format(ZonedDateTime.now(ZoneOffset.UTC));
        Mac mac = Mac.getInstance("HmacSHA1");
        mac.init(new SecretKeySpec(KEY.getBytes(UTF_8), mac.getAlgorithm()));
        byte[] signature = mac.doFinal(("PUT\n\n\n" + date + "\n" + resource).getBytes(UTF_8));
        HttpRequest request =
                HttpRequest.newBuilder(URI.create(endpoint + resource))
                        .version(HttpClient.Version.HTTP_1_1)
                        .header("Date", date)
                        .header(
                                "Authorization",
                                "AWS " + KEY + ":" + Base64.getEncoder().encodeToString(signature))
                        .PUT(HttpRequest.BodyPublishers.ofByteArray(content))
                        .build();
        HttpResponse<String> response =
                HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    }

    /** For both of Flink's S3 plugins. */
    public Map<String, String> flinkOptions() {
        return Map.ofEntries(
                Map.entry("s3.endpoint", endpoint),
                Map.entry("s3.region", REGION),
                Map.entry("s3.endpoint.region", REGION),
                Map.entry("s3.access-key", KEY),
                Map.entry("s3.secret-key", KEY),
                Map.entry("s3.path-style-access", "true"),
                Map.entry("s3.path.style.access", "true"),
                Map.entry(
                        "fs.s3a.aws.credentials.provider",
                        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"),
                // A request that always fails would otherwise be tried for minutes.
                Map.entry("fs.s3a.attempts.maximum", "2"),
                Map.entry("fs.s3a.retry.limit", "2"),
                Map.entry("fs.s3a.retry.interval", "10ms"));
    }

    /** The same, as the options of a Lance table. */
    public String lanceOptions() {
        return Map.ofEntries(
                        Map.entry("aws_endpoint", endpoint),
                        Map.entry("aws_region", REGION),
                        Map.entry("aws_access_key_id", KEY),
                        Map.entry("aws_secret_access_key", KEY),
                        Map.entry("allow_http", "true"))
                .entrySet()
                .stream()
                .map(option -> "'storage." + option.getKey() + "' = '" + option.getValue() + "'")
                .collect(Collectors.joining(", "));
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(process, gate);
    }
}
