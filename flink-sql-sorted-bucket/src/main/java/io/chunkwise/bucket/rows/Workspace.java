package io.chunkwise.bucket.rows;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.DefaultOpenContext;
import org.apache.flink.api.common.functions.Function;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.functions.util.FunctionUtils;
import org.apache.flink.table.runtime.generated.GeneratedClass;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/** What the reading of one split draws on. Closing it releases all that was opened for it. */
@Internal
public final class Workspace implements Closeable {

    private final Iterator<ByteBudget> shares;
    private final SpillFolder spills;
    private final RuntimeContext functions;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    /**
     * @param shares one for each call of {@link #takeBudget}
     * @param functions the context of generated code
     */
    public Workspace(List<ByteBudget> shares, SpillFolder spills, RuntimeContext functions) {
        this.shares = shares.iterator();
        this.spills = spills;
        this.functions = functions;
    }

    public ByteBudget takeBudget() {
        return shares.next();
    }

    public SpillFolder spills() {
        return spills;
    }

    public RuntimeContext functions() {
        return functions;
    }

    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** Compiles and opens a function that the planner generated. */
    public <F extends Function> F open(GeneratedClass<F> generated) throws Exception {
        F function = generated.newInstance(functions.getUserCodeClassLoader());
        FunctionUtils.setFunctionRuntimeContext(function, functions);
        FunctionUtils.openFunction(function, DefaultOpenContext.INSTANCE);
        owned.push(() -> FunctionUtils.closeFunction(function));
        return function;
    }

    @Override
    public void close() throws IOException {
        try {
            IOUtils.closeAll(owned);
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        } finally {
            owned.clear();
        }
    }
}
