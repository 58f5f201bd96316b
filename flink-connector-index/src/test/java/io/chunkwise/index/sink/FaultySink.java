package io.chunkwise.index.sink;

import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;

import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicInteger;

/** The sink without its check of the input. Given a fault, it fails around the second commit. */
record FaultySink(LanceSink<Long> sink, FaultySink.Fault fault)
        implements Sink<Long>,
                SupportsPreCommitTopology<StagedFile, LanceCommit>,
                SupportsCommitter<LanceCommit> {
    static final AtomicInteger COMMITS = new AtomicInteger();

    enum Fault {
        BEFORE,
        /** Between Lance's transaction and our marker. */
        DURING,
        AFTER
    }

    @Override
    public Committer<LanceCommit> createCommitter(CommitterInitContext context) throws IOException {
        LanceCommitter committer = (LanceCommitter) sink.createCommitter(context);
        return new Committer<>() {
            @Override
            public void commit(Collection<CommitRequest<LanceCommit>> requests) throws IOException {
                if (fault == null || COMMITS.incrementAndGet() != 2) {
                    committer.commit(requests);
                    return;
                }
                LanceCommit commit = requests.iterator().next().getCommittable();
                if (fault != Fault.BEFORE) {
                    committer.commit(
                            new LanceCommit(
                                    commit.sink(),
                                    commit.run(),
                                    commit.checkpoint(),
                                    commit.version(),
                                    fault == Fault.AFTER && commit.checkpointed(),
                                    commit.last(),
                                    commit.files()));
                }
                throw new IOException("injected");
            }

            @Override
            public void close() {
                committer.close();
            }
        };
    }

    @Override
    public SinkWriter<Long> createWriter(WriterInitContext context) throws IOException {
        return sink.createWriter(context);
    }

    @Override
    public DataStream<CommittableMessage<LanceCommit>> addPreCommitTopology(
            DataStream<CommittableMessage<StagedFile>> staged) {
        return sink.addPreCommitTopology(staged);
    }

    @Override
    public SimpleVersionedSerializer<StagedFile> getWriteResultSerializer() {
        return sink.getWriteResultSerializer();
    }

    @Override
    public SimpleVersionedSerializer<LanceCommit> getCommittableSerializer() {
        return sink.getCommittableSerializer();
    }
}
