package io.chunkwise.core.io;

import org.apache.flink.core.memory.MemoryUtils;
import org.apache.flink.util.OperatingSystem;
import org.apache.flink.util.ProcessorArchitecture;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Copies long stretches of local files through a memory mapping. Linux on Arm can take three times
 * as long to copy the same bytes for a {@code read} call, which is more than LZ4 takes to decode
 * them. A mapping never leaves this class, because native code that touched the mapping of a
 * truncated file would crash the JVM.
 */
final class MappedReads {

    /** A shorter read does not repay the mapping. */
    static final int SHORTEST = 256 << 10;

    /** Mapped pages count as the process's resident memory. */
    static final int LONGEST = 8 << 20;

    /** Each load from a missing page raises a signal, so a fault is looked for after each step. */
    private static final int STEP = 256 << 10;

    /** Network and user-space file systems map slowly, and some not at all. */
    private static final Set<String> DISK_FILE_SYSTEMS =
            Set.of("ext4", "xfs", "btrfs", "tmpfs", "overlay");

    static final boolean LINUX_ON_ARM =
            OperatingSystem.isLinux()
                    && ProcessorArchitecture.getProcessorArchitecture()
                            == ProcessorArchitecture.AARCH64;

    private static final Map<Object, Boolean> IS_DISK_BY_DEVICE = new ConcurrentHashMap<>();

    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

    /** Volatile, so that the JIT compiler keeps the allocation in {@link #throwPendingFault}. */
    private static volatile byte[][] lastAllocation = {{}};

    private MappedReads() {}

    /** Whether a file lies on a file system that maps quickly. For Linux only. */
    static boolean isOnDisk(Path file) {
        try {

            Object device = Files.getAttribute(file, "unix:dev");
            Boolean disk = IS_DISK_BY_DEVICE.get(device);
            if (disk == null) {
                disk = DISK_FILE_SYSTEMS.contains(Files.getFileStore(file).type());
                IS_DISK_BY_DEVICE.put(device, disk);
            }
            return disk;
        } catch (IOException e) {
            // The open file may have lost its name, and can still be read.
            return false;
        }
    }

    /** Copies exactly {@code length} bytes, which must lie within the file. */
    static void read(FileChannel file, long position, byte[] into, int offset, int length)
            throws IOException {
        ByteBuffer mapped = file.map(FileChannel.MapMode.READ_ONLY, position, length);
        try {
            copy(mapped, into, offset);
        } finally {
            MemoryUtils.UNSAFE.invokeCleaner(mapped);
        }
    }

    static void copy(ByteBuffer mapped, byte[] into, int offset) throws IOException {
        mapped.order(ByteOrder.nativeOrder());
        try {
            for (int from = 0; from < mapped.limit(); from += STEP) {
                copyStep(mapped, from, into, offset + from, Math.min(STEP, mapped.limit() - from));
                throwPendingFault();
            }
        } catch (InternalError e) {
            throw new IOException("it was cut short while it was read, or its disk failed", e);
        }
    }

    /** The JVM survives a fault in a single load. In a bulk copy, JDK 17 on Arm crashes instead. */
    private static void copyStep(ByteBuffer mapped, int from, byte[] into, int to, int length) {
        int words = length / Long.BYTES;
        for (int word = 0; word < words; word++) {
            LONGS.set(into, to + word * Long.BYTES, mapped.getLong(from + word * Long.BYTES));
        }
        for (int i = words * Long.BYTES; i < length; i++) {
            into[to + i] = mapped.get(from + i);
        }
    }

    /**
     * HotSpot skips a load that faults, and throws an {@link InternalError} only when the thread
     * next returns from a call into the JVM. Allocating an array of arrays is such a call.
     */
    private static void throwPendingFault() {
        lastAllocation = new byte[lastAllocation.length][0];
    }
}
