package io.chunkwise.bucket.rows;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.eval.GeneratedFunctions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.table.runtime.dataview.PerKeyStateDataViewStore;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The memory, scratch files and generated code that reading one split uses. The reader's budget is
 * divided into equal shares, of which each step takes some. Closing the workspace releases
 * everything that was opened in it.
 */
@Internal
public final class Workspace implements Closeable {

    private final ByteBudget budget;
    private final long bytesPerShare;
    private final SpillFolder spills;
    private final RuntimeContext runtime;
    private final GeneratedFunctions functions;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    /**
     * @param shares into how many equal parts the budget is divided
     * @param runtime the context of generated code
     */
    public Workspace(ByteBudget budget, int shares, SpillFolder spills, RuntimeContext runtime) {
        this.budget = budget;
        this.bytesPerShare = budget.size() / shares;
        this.spills = spills;
        this.runtime = runtime;
        this.functions = new GeneratedFunctions(runtime.getUserCodeClassLoader());
        owned.push(functions);
    }

    public long bytesOf(int shares) {
        return shares * bytesPerShare;
    }

    public ByteBudget takeBudget(int shares) {
        return takeBytes(bytesOf(shares));
    }

    /**
     * Takes a budget by its size, for steps that pool their shares and divide them in another way.
     */
    public ByteBudget takeBytes(long bytes) {
        return budget.share(bytes);
    }

    public SpillFolder spills() {
        return spills;
    }

    public GeneratedFunctions functions() {
        return functions;
    }

    public ClassLoader classLoader() {
        return runtime.getUserCodeClassLoader();
    }

    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** Compiles and opens aggregates that the planner generated. */
    public AggsHandleFunction open(GeneratedAggsHandleFunction generated) throws Exception {
        AggsHandleFunction function = generated.newInstance(classLoader());
        function.open(new PerKeyStateDataViewStore(runtime));
        owned.push(function::close);
        function.setAccumulators(function.createAccumulators());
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
