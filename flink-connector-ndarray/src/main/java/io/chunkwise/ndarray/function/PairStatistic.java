package io.chunkwise.ndarray.function;

import io.chunkwise.expression.plan.Summary;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.AggregateFunction;
import org.apache.flink.table.types.inference.TypeInference;

import org.jspecify.annotations.Nullable;

/** The functions of the pairs {@code (y, x)} of a group in which neither value is NULL. */
@Internal
public abstract class PairStatistic extends AggregateFunction<Double, Comoments>
        implements Summary.Aggregate {
    private static final long serialVersionUID = 1L;

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        return PackedSummary.functionOf(Comoments.class, "y", "x");
    }

    @Override
    public Summary.Kind summaries() {
        return PackedSummary.Kinds.COMOMENTS;
    }

    @Override
    public Comoments createAccumulator() {
        return new Comoments();
    }

    public void accumulate(Comoments pairs, @Nullable Double y, @Nullable Double x) {
        if (y != null && x != null) {
            pairs.add(y, x);
        }
    }

    public void accumulate(Comoments pairs, byte @Nullable [] part) {
        pairs.addPart(part);
    }

    public void merge(Comoments pairs, Iterable<Comoments> others) {
        others.forEach(other -> pairs.addPart(other.pack()));
    }

    /** {@code CORR}. */
    public static final class Correlation extends PairStatistic {
        private static final long serialVersionUID = 1L;

        @Override
        public @Nullable Double getValue(Comoments pairs) {
            return pairs.xx == 0 || pairs.yy == 0 ? null : correlation(pairs);
        }
    }

    /** {@code COVAR_POP}. */
    public static final class PopulationCovariance extends PairStatistic {
        private static final long serialVersionUID = 1L;

        @Override
        public @Nullable Double getValue(Comoments pairs) {
            return pairs.count == 0 ? null : pairs.xy / pairs.count;
        }
    }

    /** {@code COVAR_SAMP}. */
    public static final class SampleCovariance extends PairStatistic {
        private static final long serialVersionUID = 1L;

        @Override
        public @Nullable Double getValue(Comoments pairs) {
            return pairs.count < 2 ? null : pairs.xy / (pairs.count - 1);
        }
    }

    /** {@code REGR_SLOPE}. */
    public static final class Slope extends PairStatistic {
        private static final long serialVersionUID = 1L;

        @Override
        public @Nullable Double getValue(Comoments pairs) {
            return pairs.xx == 0 ? null : pairs.xy / pairs.xx;
        }
    }

    /** {@code REGR_INTERCEPT}. */
    public static final class Intercept extends PairStatistic {
        private static final long serialVersionUID = 1L;

        @Override
        public @Nullable Double getValue(Comoments pairs) {
            return pairs.xx == 0 ? null : pairs.meanY - pairs.meanX * pairs.xy / pairs.xx;
        }
    }

    /** {@code REGR_R2}, which SQL defines as 1 for a constant y. */
    public static final class Determination extends PairStatistic {
        private static final long serialVersionUID = 1L;

        @Override
        public @Nullable Double getValue(Comoments pairs) {
            return pairs.xx == 0 ? null : pairs.yy == 0 ? 1 : Math.pow(correlation(pairs), 2);
        }
    }

    /** The result is clamped, since rounding could take it past -1 or 1. */
    private static double correlation(Comoments pairs) {
        return Math.max(-1, Math.min(1, pairs.xy / Math.sqrt(pairs.xx) / Math.sqrt(pairs.yy)));
    }
}
