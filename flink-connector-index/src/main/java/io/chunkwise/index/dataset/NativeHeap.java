package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import javax.management.JMException;
import javax.management.ObjectName;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Has the JVM return freed native memory to the system. Lance allocates its pages on many threads,
 * and glibc keeps what each of them has freed: hundreds of megabytes that no budget sees.
 */
@Internal
public final class NativeHeap {

    private static final long BYTES_BETWEEN_TRIMS = 32 << 20;
    private static final Logger LOG = LoggerFactory.getLogger(NativeHeap.class);
    private static final AtomicLong FREED = new AtomicLong();

    private NativeHeap() {}

    /** Notes that this many bytes have passed through Lance, and trims from time to time. */
    public static void passed(long bytes) {
        long total = FREED.addAndGet(bytes);
        if (total / BYTES_BETWEEN_TRIMS == (total - bytes) / BYTES_BETWEEN_TRIMS) {
            return;
        }
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "systemTrimNativeHeap",
                            null,
                            null);
        } catch (JMException e) {
            LOG.debug("This JVM cannot trim its native heap.", e);
        }
    }
}
