package io.chunkwise.cli;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;
import org.apache.flink.runtime.rpc.exceptions.RpcLoaderException;

import java.util.ServiceLoader;

/**
 * Takes Flink's RPC system from the class path, where the launcher's script puts it. Flink's own
 * loader, which is tried next, unpacks a jar of 23 MiB for each cluster.
 */
public final class ClassPathRpcLoader implements RpcSystemLoader {

    /** Loaders are tried from the lowest priority up, and Flink's own loader has priority 0. */
    @Override
    public int getLoadPriority() {
        return -1;
    }

    @Override
    public RpcSystem loadRpcSystem(Configuration configuration) throws RpcLoaderException {
        return ServiceLoader.load(RpcSystem.class)
                .findFirst()
                .orElseThrow(() -> new RpcLoaderException("No RPC system is on the class path."));
    }
}
