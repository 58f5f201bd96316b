package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.step.Pages;
import io.chunkwise.expression.step.Pipeline;
import io.chunkwise.expression.step.SmallTable;
import io.chunkwise.ndarray.batch.AlignedDataset;
import io.chunkwise.ndarray.batch.Alignment;
import io.chunkwise.ndarray.batch.BlockFeed;
import io.chunkwise.ndarray.batch.JoinPruning;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.scan.AlignedTable;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.schema.TableBinding;
import io.chunkwise.ndarray.source.split.ChangeGuard;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/** One reader's run of an {@link Analysis}, across all the datasets that it is given. */
@Internal
public final class AnalysisRun implements BlockConsumer.Factory, Closeable {
    /**
     * Bounds one call of a consumer, because checkpoints and cancellation wait for the call to
     * return.
     */
    private static final int MOST_CELLS_PER_CALL = 1 << 18;

    /** Whole groups leave at the end of a stack once they take this much. */
    private static final long BYTES_WORTH_EMITTING = 256 << 10;

    private final Analysis analysis;
    private final ByteBudget budget;
    private final ClassLoader classes;
    private final Pages pages;
    private final List<SmallTable> tables;
    private final Pipeline pipeline;
    private final PartialAllowance partialAllowance;
    private final ByteBudget.Lease partialLease;

    /** Opened with the first dataset, on a prefetch thread. */
    private final List<AlignedDataset> aligned = new ArrayList<>();

    private boolean betweenStacks;

    /** Small tables take up to a quarter of the budget, or less of a small heap. */
    public AnalysisRun(Analysis analysis, ByteBudget budget, SourceReaderContext context) {
        this(
                analysis,
                budget,
                context.getUserCodeClassLoader().asClassLoader(),
                SpillFolder.of(context.getConfiguration(), context.getIndexOfSubtask()));
    }

    /** A run outside a source's reader. */
    public AnalysisRun(
            Analysis analysis, ByteBudget budget, ClassLoader classes, SpillFolder scratch) {
        this.analysis = analysis;
        this.budget = budget;
        this.classes = classes;
        this.partialLease = budget.reserve(0);
        this.pages =
                new Pages(budget, HeapShare.PARTIAL_RESULTS.limit(budget.size() / 2) / 2, scratch);
        this.tables =
                analysis.plan().joins().stream().map(join -> new SmallTable(join, pages)).toList();
        this.pipeline = new Pipeline(analysis.plan(), tables, classes);
        this.partialAllowance = new PartialAllowance(budget.size());
    }

    /**
     * Serializes a split, whose pin fixes the state of the dataset, for an {@link AlignedTable} to
     * keep.
     */
    public static byte[] pin(ScanSplit split) throws IOException {
        return SimpleVersionedSerialization.writeVersionAndSerialize(ScanSplit.SERIALIZER, split);
    }

    List<SmallTable> tables() {
        return tables;
    }

    boolean gathersPartials() {
        return analysis.plan().result() instanceof Result.Partials;
    }

    /** Whether the partial results should leave now. */
    boolean isFull() {
        return analysis.wholeGroups() == null
                ? partialAllowance.isExceededBy(pipeline.partialBytes())
                : betweenStacks && pipeline.partialBytes() > BYTES_WORTH_EMITTING;
    }

    /** Emits the partial results, and starts afresh. */
    public void flush(SourceOutput<RowData> output) {
        pipeline.flush(output::collect);
        partialLease.resize(0);
    }

    @Override
    public BlockConsumer open(ScanPlan plan, Storage guarded, Storage storage, LongAdder chunksRead)
            throws IOException {
        while (aligned.size() < analysis.aligned().size()) {
            aligned.add(open(analysis.aligned().get(aligned.size()), storage));
        }
        List<Alignment> alignments = new ArrayList<>();
        for (AlignedDataset dataset : aligned) {
            alignments.add(dataset.alignWith(guarded, plan));
        }
        JoinPruning pruning =
                tables.isEmpty()
                        ? null
                        : new JoinPruning(guarded, plan, analysis.plan().joins(), tables, classes);
        return new DatasetConsumer(plan, alignments, pruning, chunksRead);
    }

    private AlignedDataset open(AlignedTable table, Storage storage) throws IOException {
        Entry entry =
                SimpleVersionedSerialization.readVersionAndDeSerialize(
                                ScanSplit.SERIALIZER, table.pinned())
                        .slices()
                        .get(0)
                        .entry();
        TableBinding binding = table.spec().table();
        Storage guarded = ChangeGuard.guardedStorage(storage, binding, entry);
        Dataset dataset = requireNonNull(requireNonNull(binding.open(guarded, entry)).open(0));
        return new AlignedDataset(
                guarded,
                requireNonNull(binding.bind(guarded, entry, dataset, /* inContainer= */ false)),
                table,
                classes);
    }

    @Override
    public void close() throws IOException {
        partialAllowance.close();
        partialLease.close();
        try (pages) {
            pipeline.close();
        }
    }

    private final class DatasetConsumer implements BlockConsumer {
        private final ScanPlan plan;
        private final List<Alignment> alignments;
        private final List<BlockLoader> loaders;
        private final @Nullable JoinPruning pruning;
        private final ByteBudget.Lease cacheLease;

        /** Made at the first block, so that datasets that wait in the prefetch hold no buffers. */
        private @Nullable BlockFeed feed;

        private int emitted;

        DatasetConsumer(
                ScanPlan plan,
                List<Alignment> alignments,
                @Nullable JoinPruning pruning,
                LongAdder chunksRead) {
            this.plan = plan;
            this.alignments = alignments;
            this.loaders =
                    alignments.stream()
                            .map(
                                    alignment ->
                                            alignment.loader(
                                                    budget.size() / 4 / alignments.size(),
                                                    chunksRead))
                            .toList();
            this.pruning = pruning;
            this.cacheLease =
                    budget.reserve(loaders.stream().mapToLong(BlockLoader::cacheBytes).sum());
        }

        @Override
        public Optional<Box> narrow(Box box) throws IOException {
            Optional<Box> kept = pruning == null ? Optional.of(box) : pruning.narrow(box);
            for (Alignment alignment : alignments) {
                kept = kept.flatMap(alignment::narrow);
            }
            return kept;
        }

        @Override
        public Piece<Block> complete(Piece<Block> piece, Box box) throws IOException {
            List<Piece<Block>> parts = new ArrayList<>(List.of(piece));
            for (int i = 0; i < alignments.size(); i++) {
                parts.add(alignments.get(i).piece(box, loaders.get(i)));
            }
            return parts.size() == 1 ? piece : new JoinedPiece(parts);
        }

        @Override
        public int consume(Block block, long done, int most, SourceOutput<RowData> output)
                throws IOException {
            if (feed == null) {
                feed =
                        new BlockFeed(
                                plan.grid(),
                                BlockFeed.numbered(
                                        plan.produced(),
                                        IntStream.range(0, plan.produced().size())),
                                plan.placements(),
                                alignments,
                                pipeline);
            }
            emitted = 0;
            betweenStacks = false;
            Consumer<RowData> rows =
                    row -> {
                        emitted++;
                        output.collect(row);
                    };
            int cells = 0;
            int pushed;
            do {
                pushed = feed.push(block, done + cells, rows);
                cells += pushed;
            } while (pushed > 0 && cells < MOST_CELLS_PER_CALL && emitted < most && !isFull());
            // Debiting more than half of the budget would stop the reading ahead.
            partialLease.resize(Math.min(pipeline.partialBytes(), budget.size() / 2));
            return cells;
        }

        @Override
        public void endStack() {
            betweenStacks = true;
        }

        @Override
        public void close() {
            cacheLease.close();
            if (pruning != null) {
                pruning.close();
            }
        }
    }

    /** The first piece's block, with the regions of the others after its own. */
    private record JoinedPiece(List<Piece<Block>> parts) implements Piece<Block> {
        @Override
        public long peakBytes() {
            return parts.stream().mapToLong(Piece::peakBytes).sum();
        }

        @Override
        public long fetchBytes() {
            return parts.stream().mapToLong(Piece::fetchBytes).sum();
        }

        @Override
        public void fetch() throws IOException {
            for (Piece<Block> part : parts) {
                part.fetch();
            }
        }

        @Override
        public Block load() throws IOException {
            Block first = parts.get(0).load();
            List<Region> regions = new ArrayList<>(first.regions());
            for (Piece<Block> part : parts.subList(1, parts.size())) {
                regions.addAll(part.load().regions());
            }
            return new Block(first.box(), regions);
        }
    }
}
