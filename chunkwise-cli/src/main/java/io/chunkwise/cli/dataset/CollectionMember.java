package io.chunkwise.cli.dataset;

import java.util.Map;

/**
 * One dataset of a collection.
 *
 * @param label the member's name in error messages
 * @param name the name of the member's file, or the dataset's name if the store holds many datasets
 * @param captures the text that each placeholder of the path pattern matched, by the placeholder's
 *     name
 */
record CollectionMember(
        String label, String name, Map<String, String> captures, OutputDataset dataset) {}
