package io.chunkwise.core.source;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.testing.Eventually;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.connector.testutils.source.reader.TestingReaderOutput;
import org.apache.flink.core.io.InputStatus;

import org.junit.jupiter.api.Test;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import static org.assertj.core.api.Assertions.assertThat;

class PullReaderTest {

    private final TestingReaderContext context = new TestingReaderContext();
    private final TestingReaderOutput<String> output = new TestingReaderOutput<>();

    @Test
    void atItsLimitItSleepsUntilAnOpenRequestIsAnswered() throws Exception {
        try (PullReader<String, Word> reader =
                new PullReader<>(context, new Words(), new ByteBudget(1 << 20), 2, 1)) {
            reader.start();
            reader.handleSourceEvents(new NoSplitYet());
            reader.addSplits(List.of(new Word("only")));
            Eventually.holds(
                    "the next split is asked for",
                    () -> {
                        reader.start();
                        return context.getNumSplitRequests() == 2;
                    });
            reader.handleSourceEvents(new NoSplitYet());
            Eventually.holds(
                    "the record is out",
                    () -> {
                        reader.pollNext(output);
                        return !output.getEmittedRecords().isEmpty();
                    });
            reader.handleSourceEvents(new NoSplitYet());

            assertThat(reader.pollNext(output)).isEqualTo(InputStatus.NOTHING_AVAILABLE);
            assertThat(reader.isAvailable()).isNotDone();
            reader.addSplits(List.of(new Word("more")));
            assertThat(reader.isAvailable()).isDone();
            assertThat(reader.pollNext(output)).isEqualTo(InputStatus.END_OF_INPUT);
        }
    }

    @Test
    void aCheckpointIsReportedByThePollAfterIt() throws Exception {
        try (PullReader<String, Word> reader =
                new PullReader<>(context, new Words(), new ByteBudget(1 << 20), 2, 1)) {
            reader.start();
            CompletableFuture<Void> asleep = reader.isAvailable();
            reader.snapshotState(7);
            assertThat(context.getSentEvents()).isEmpty();
            assertThat(asleep).isDone();

            assertThat(reader.pollNext(output)).isEqualTo(InputStatus.NOTHING_AVAILABLE);
            assertThat(context.getSentEvents()).containsExactly(new CheckpointPassed(7));
            assertThat(reader.isAvailable()).isNotDone();
        }
    }

    /** A split, and also its one piece and its endless batch. */
    private record Word(String splitId)
            implements SourceSplit, Piece<RecordBatch<String, Word>>, RecordBatch<String, Word> {
        @Override
        public long peakBytes() {
            return 0;
        }

        @Override
        public RecordBatch<String, Word> load() {
            return this;
        }

        @Override
        public int emit(SourceOutput<String> target, int most) {
            target.collect(splitId);
            return 1;
        }

        @Override
        public Word remainder() {
            return this;
        }

        @Override
        public long heldBytes() {
            return 0;
        }

        @Override
        public void close() {}
    }

    private static final class Words implements SplitScanner<String, Word> {
        @Override
        public Piece.Sequence<RecordBatch<String, Word>> scan(Word split) {
            return new ArrayDeque<>(List.of(split))::poll;
        }

        @Override
        public long bytesRead() {
            return 0;
        }

        @Override
        public void close() {}
    }
}
