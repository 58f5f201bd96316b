package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.lance.FragmentMetadata;
import org.lance.operation.Update;

import java.util.List;

/**
 * An append that conflicts with a concurrent copy of itself, and with no other append.
 *
 * <p>Lance rebases an {@code Append} on whatever was committed meanwhile, even on a copy of the
 * same append. But two {@code Update}s conflict if they remove the same fragment, even one that
 * does not exist. So this is an update that adds the fragments, and removes an id that no fragment
 * can have. That id is called the claim.
 */
@Internal
public final class ExclusiveAppend {

    /**
     * Fragment ids have 32 bits. The low 32 bits of a claim are all ones, so even a truncated claim
     * is no id in use.
     */
    private static final long SMALLEST_CLAIM = (1L << (Integer.SIZE + 1)) - 1;

    private ExclusiveAppend() {}

    /**
     * @param name the same for all copies of an append. Different appends whose names hash alike
     *     conflict too, which only costs a retry.
     */
    public static Update of(String name, List<FragmentMetadata> fragments) {
        long claim = (long) (name.hashCode() & Integer.MAX_VALUE) << Integer.SIZE | SMALLEST_CLAIM;
        return Update.builder().newFragments(fragments).removedFragmentIds(List.of(claim)).build();
    }
}
