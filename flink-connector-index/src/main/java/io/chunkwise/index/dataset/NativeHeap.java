package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import javax.management.JMException;
import javax.management.ObjectName;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has the JVM return freed native memory to the system. Lance allocates its pages on many threads,
 * and glibc keeps what each of them has freed: hundreds of megabytes that no budget sees.
 *
 * <p>A page that was returned costs a fault at its next use, more than filling it does. So this
 * leaves some slack to reuse, and trims only once the process has outgrown that.
 */
@Internal
public final class NativeHeap {

    private static final long SLACK_BYTES = 128 << 20;
    private static final long BYTES_BETWEEN_LOOKS = 16 << 20;
    private static final Pattern RESIDENT = Pattern.compile("RssAnon:\\s*(\\d+) kB");
    private static final Logger LOG = LoggerFactory.getLogger(NativeHeap.class);
    private static final AtomicLong PASSED = new AtomicLong();

    /** About what the process needs. The first look trims, and so learns it. */
    private static long neededBytes;

    private NativeHeap() {}

    /** Notes that this many bytes have passed through Lance. */
    public static void passed(long bytes) {
        long total = PASSED.addAndGet(bytes);
        if (total / BYTES_BETWEEN_LOOKS != (total - bytes) / BYTES_BETWEEN_LOOKS) {
            trimIfOutgrown();
        }
    }

    private static synchronized void trimIfOutgrown() {
        try {
            long resident = residentBytes();
            if (resident > neededBytes + SLACK_BYTES) {
                ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "systemTrimNativeHeap",
                                null,
                                null);
                // One busy moment must not raise the mark by much.
                long trimmed = residentBytes();
                neededBytes =
                        neededBytes == 0
                                ? trimmed
                                : Math.min(trimmed, neededBytes + SLACK_BYTES / 8);
            }
        } catch (IOException | JMException e) {
            LOG.debug("This JVM cannot trim its native heap.", e);
        }
    }

    private static long residentBytes() throws IOException {
        Matcher resident =
                RESIDENT.matcher(
                        Files.readString(
                                Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1));
        return resident.find() ? Long.parseLong(resident.group(1)) << 10 : 0;
    }
}
