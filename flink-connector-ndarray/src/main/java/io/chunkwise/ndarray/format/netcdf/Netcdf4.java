package io.chunkwise.ndarray.format.netcdf;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.hdf5.Hdf5Array;
import io.chunkwise.ndarray.format.hdf5.Hdf5File;
import io.chunkwise.ndarray.format.hdf5.Hdf5Object;
import io.chunkwise.ndarray.format.hdf5.Link;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.InheritedCoordinates;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/**
 * Makes a dataset of an HDF5 group. NetCDF-4 is HDF5 in which each dimension is a <i>scale</i>: an
 * array, perhaps with no values, that other arrays refer to by address.
 */
@Internal
public final class Netcdf4 {

    private static final String NOT_A_VARIABLE =
            "This is a netCDF dimension but not a netCDF variable";
    private static final String SHARES_A_DIMENSIONS_NAME = "_nc4_non_coord_";
    private static final String DIMENSION_ID = "_Netcdf4Dimid";
    private static final String DIMENSION_IDS = "_Netcdf4Coordinates";
    private static final String DIMENSION_LIST = "DIMENSION_LIST";
    private static final Set<String> BOOKKEEPING =
            Set.of(DIMENSION_ID, DIMENSION_IDS, DIMENSION_LIST, "_nc3_strict", "_NCProperties");

    private final Hdf5File file;

    /** The names of the objects in the group and in those above it, by address. */
    private final Map<Long, String> names = new HashMap<>();

    /** The longest extent that any array has along each scale. */
    private final Map<Long, Long> scaleLengths = new HashMap<>();

    /** The groups above the one that is read, the nearest first. */
    private final Deque<Hdf5Object> ancestors = new ArrayDeque<>();

    private final List<Dimension> phonyDimensions = new ArrayList<>();

    /**
     * @param scales the address of each dimension's scale, or -1
     */
    private record Member(String name, Hdf5Array array, List<Long> scales) {
        boolean isVariable() {
            return !array.attributes().text("NAME").startsWith(NOT_A_VARIABLE);
        }
    }

    private Netcdf4(Hdf5File file) {
        this.file = file;
    }

    /**
     * @param group a slash-separated path; empty for the root
     */
    public static Dataset open(InputFile input, String group) throws IOException {
        return new Netcdf4(Hdf5File.open(input)).dataset(group);
    }

    private Dataset dataset(String path) throws IOException {
        Hdf5Object group = descend(path);
        List<Member> members = new ArrayList<>();
        List<Variable> unreadableLinks = new ArrayList<>();
        List<String> groups = new ArrayList<>();
        for (Link link : enter(group)) {
            Hdf5Object object = file.follow(group, link);
            if (object == null) {
                unreadableLinks.add(
                        unreadable(
                                link.name(),
                                "is a link that is dangling or leads to another file, and is not followed"));
            } else if (object.isGroup()) {
                groups.add(link.name());
            } else if (object.isArray()) {
                Hdf5Array array = new Hdf5Array(file, object, link.name());
                members.add(new Member(link.name(), array, scales(object, array.shape())));
            }
        }
        List<Variable> variables = new ArrayList<>();
        for (Member member : members) {
            if (member.isVariable()) {
                variables.add(variable(member));
            }
        }
        variables.addAll(unreadableLinks);
        boolean netcdf =
                !scaleLengths.isEmpty() || file.root().attributes().get("_NCProperties") != null;
        return new Dataset(
                file.input().path(),
                netcdf ? "NetCDF-4" : "HDF5",
                withoutBookkeeping(group.attributes()),
                InheritedCoordinates.addTo(variables, this::findInAncestors),
                groups);
    }

    private @Nullable Variable findInAncestors(String name) throws IOException {
        for (Hdf5Object group : ancestors) {
            for (Link link : group.links()) {
                Hdf5Object object = link.name().equals(name) ? file.follow(group, link) : null;
                if (object != null && object.isArray()) {
                    Hdf5Array array = new Hdf5Array(file, object, name);
                    Member member = new Member(name, array, scales(object, array.shape()));
                    return member.isVariable() ? variable(member) : null;
                }
            }
        }
        return null;
    }

    private Hdf5Object descend(String path) throws IOException {
        Hdf5Object group = file.root();
        for (String name : path.split("/", -1)) {
            if (name.isEmpty()) {
                continue;
            }
            Map<String, Hdf5Object> below = new LinkedHashMap<>();
            for (Link link : enter(group)) {
                Hdf5Object object = file.follow(group, link);
                if (object != null && object.isGroup()) {
                    below.put(link.name(), object);
                }
            }
            Hdf5Object next = below.get(name);
            if (next == null) {
                throw new IOException(
                        file.input().path()
                                + ": there is no group '"
                                + path
                                + "'. In place of '"
                                + name
                                + "' there are "
                                + below.keySet());
            }
            ancestors.addFirst(group);
            group = next;
        }
        return group;
    }

    private List<Link> enter(Hdf5Object group) throws IOException {
        List<Link> links = group.links();
        for (Link link : links) {
            if (link instanceof Link.Hard hard) {
                names.putIfAbsent(hard.address(), hard.name());
            }
        }
        return links;
    }

    private List<Long> scales(Hdf5Object object, long[] shape) throws IOException {
        Attributes attributes = object.attributes();
        List<Object> listed = attributes.list(DIMENSION_LIST);
        List<Object> ids = attributes.list(DIMENSION_IDS);
        List<Long> scales = new ArrayList<>();
        for (int axis = 0; axis < shape.length; axis++) {
            long scale = -1;
            if (listed.size() == shape.length
                    && listed.get(axis) instanceof Hdf5Object.Reference reference) {
                scale = reference.address();
            } else if (isScale(attributes) && axis == 0) {
                scale = object.address();
            } else if (ids.size() == shape.length) {
                // HDF5 lets no scale have scales, so a coordinate of several dimensions lists ids.
                scale = scaleWithId(ids.get(axis));
            }
            if (scale >= 0) {
                long[] own = file.object(scale).shape();
                scaleLengths.merge(
                        scale, Math.max(shape[axis], own.length == 0 ? 0 : own[0]), Math::max);
            }
            scales.add(scale);
        }
        return scales;
    }

    private long scaleWithId(Object id) throws IOException {
        for (long address : names.keySet()) {
            Attributes attributes = file.object(address).attributes();
            if (isScale(attributes) && id.equals(attributes.get(DIMENSION_ID))) {
                return address;
            }
        }
        return -1;
    }

    private Variable variable(Member member) throws IOException {
        Hdf5Array array = member.array();
        long[] shape = array.shape();
        List<Dimension> dimensions = new ArrayList<>();
        for (int axis = 0; axis < shape.length; axis++) {
            long scale = member.scales().get(axis);
            String name = scale < 0 ? "" : scaleName(scale);
            if (name.isEmpty()) {
                dimensions.add(phonyDimension(shape[axis], dimensions));
            } else {
                dimensions.add(
                        new Dimension(
                                name,
                                array.canGrow(axis)
                                        ? requireNonNull(scaleLengths.get(scale))
                                        : shape[axis]));
            }
        }
        long[] lengths = dimensions.stream().mapToLong(Dimension::length).toArray();
        if (Limits.product(lengths) > Limits.MAX_CELLS) {
            throw file.input()
                    .damaged("'" + member.name() + "' has more than the limit of 2^60 cells");
        }
        ChunkGrid chunks = array.chunks();
        if (!Arrays.equals(lengths, shape) && chunks.refusal().isEmpty()) {
            Cells padding =
                    array.hasFillValue()
                            ? chunks.fill()
                            : DefaultFills.padding(array.type(), array.attributes(), shape.length);
            chunks = new PaddedChunks(chunks, shape, array.type(), padding);
        }
        return new Variable(
                member.name().startsWith(SHARES_A_DIMENSIONS_NAME)
                        ? member.name().substring(SHARES_A_DIMENSIONS_NAME.length())
                        : member.name(),
                dimensions,
                array.type(),
                withoutBookkeeping(array.attributes()),
                DefaultFills.missingValues(array.type(), array.attributes()),
                chunks);
    }

    /** Plain HDF5 may keep a scale in an unrelated group, where only its attribute names it. */
    private String scaleName(long scale) throws IOException {
        String name = names.get(scale);
        return name != null ? name : file.object(scale).attributes().text("NAME");
    }

    /** As in the NetCDF library, unnamed dimensions of one length are taken to be the same. */
    private Dimension phonyDimension(long length, List<Dimension> taken) {
        for (Dimension dimension : phonyDimensions) {
            if (dimension.length() == length && !taken.contains(dimension)) {
                return dimension;
            }
        }
        Dimension dimension = new Dimension("phony_dim_" + phonyDimensions.size(), length);
        phonyDimensions.add(dimension);
        return dimension;
    }

    private Variable unreadable(String name, String problem) {
        return new Variable(
                name,
                List.of(),
                ElementType.OPAQUE,
                Attributes.NONE,
                List.of(),
                ChunkGrid.refused(0, file.input().path() + ": '" + name + "' " + problem));
    }

    private static boolean isScale(Attributes attributes) {
        return attributes.text("CLASS").equals("DIMENSION_SCALE");
    }

    private static Attributes withoutBookkeeping(Attributes attributes) {
        Map<String, Object> values = new LinkedHashMap<>(attributes.values());
        values.keySet().removeAll(BOOKKEEPING);
        if (isScale(attributes)) {
            values.keySet().removeAll(Set.of("CLASS", "NAME"));
        }
        return new Attributes(values);
    }
}
