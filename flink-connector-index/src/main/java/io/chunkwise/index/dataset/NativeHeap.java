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

    private static final long SLACK_BYTES = 160 << 20;
    private static final long LEAST_SLACK_BYTES = 16 << 20;

    /**
     * Growth beyond this is taken to come from elsewhere than Lance, such as the Java heap, and
     * raises the base.
     */
    private static final long MOST_GROWTH_BYTES = 256 << 20;

    private static final long BYTES_BETWEEN_CHECKS = 16 << 20;

    /** Just under the limit of glibc's dynamic threshold: see M_MMAP_THRESHOLD in mallopt(3). */
    private static final long LARGEST_REUSED_BYTES = 31 << 20;

    private static final Pattern RESIDENT = Pattern.compile("RssAnon:\\s*(\\d+) kB");
    private static final Logger LOG = LoggerFactory.getLogger(NativeHeap.class);
    private static final AtomicLong TRAFFIC_BYTES = new AtomicLong();

    /**
     * The resident bytes at which to trim. It starts at 0, so the first check trims and learns what
     * is really in use.
     */
    private static long ceiling;

    /** The resident bytes at a quiet moment, to which the slack is added. */
    private static long base;

    private NativeHeap() {}

    /**
     * Has glibc keep the free ends of its arenas, which it would return after each of Lance's
     * pages. That suits pages of one size, which fit again exactly; buffers that grow would only
     * waste the room. From Java, glibc's threshold can be raised only by freeing a large block. The
     * block is never written, so it takes no resident memory.
     */
    public static void expectEqualPages() {
        ArrowMemory.ALLOCATOR.buffer(LARGEST_REUSED_BYTES).close();
    }

    /** Notes that this many bytes have passed through Lance. */
    public static void recordTraffic(long bytes) {
        long total = TRAFFIC_BYTES.addAndGet(bytes);
        if (total / BYTES_BETWEEN_CHECKS != (total - bytes) / BYTES_BETWEEN_CHECKS) {
            trimIfOutgrown();
        }
    }

    private static synchronized void trimIfOutgrown() {
        try {
            if (residentBytes() > ceiling) {
                ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "systemTrimNativeHeap",
                                null,
                                null);
                moveCeiling(residentBytes());
            }
        } catch (IOException | JMException e) {
            LOG.debug("This JVM cannot trim its native heap.", e);
        }
    }

    /**
     * A busy moment raises the ceiling only until the next trim, so that the peak does not creep
     * up.
     */
    private static void moveCeiling(long used) {
        base = used > base + MOST_GROWTH_BYTES ? used : Math.min(base, used);
        ceiling = Math.max(base + SLACK_BYTES, used + LEAST_SLACK_BYTES);
    }

    private static long residentBytes() throws IOException {
        Matcher resident =
                RESIDENT.matcher(
                        Files.readString(
                                Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1));
        return resident.find() ? Long.parseLong(resident.group(1)) << 10 : 0;
    }
}
