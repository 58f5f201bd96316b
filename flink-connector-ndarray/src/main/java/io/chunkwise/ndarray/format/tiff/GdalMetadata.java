package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.WellKnownText;

import org.jspecify.annotations.Nullable;

import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * What GDAL adds to a TIFF: nodata, and items such as each band's scale and offset. It keeps them
 * in two tags, and in an {@code .aux.xml} file that overrides the tags.
 */
final class GdalMetadata {

    /** Stands for the whole image where a band's index is expected. */
    private static final int IMAGE = -1;

    private static final String NODATA = "nodata";

    /**
     * Items left over from a NetCDF source. GDAL does not apply them, so they are dropped lest CF
     * decoding apply them.
     */
    private static final Set<String> CF_NAMES =
            Set.of(
                    "scale_factor",
                    "add_offset",
                    "_FillValue",
                    "missing_value",
                    "_Unsigned",
                    "coordinates",
                    "bounds",
                    "dtype",
                    NODATA,
                    Dataset.CRS);

    private final InputFile image;
    private final Map<Integer, Map<String, Object>> items = new HashMap<>();
    private final Map<Integer, Number> nodata = new HashMap<>();
    private final Map<Integer, Boolean> alpha = new HashMap<>();
    private @Nullable GeoTransform transform;
    private String crs = "";

    /**
     * @param auxiliary the {@code .aux.xml} file, if there is one
     */
    GdalMetadata(TiffDirectory directory, @Nullable InputFile auxiliary) throws IOException {
        this.image = directory.file();
        String text = directory.text(TiffTag.GDAL_NODATA);
        if (!text.isBlank()) {
            nodata.put(IMAGE, number(text, image));
        }
        parse(directory.text(TiffTag.GDAL_METADATA), image);
        if (auxiliary != null) {
            parse(auxiliary.at(0).text(auxiliary.length()), auxiliary);
        }
    }

    Optional<Number> nodata(int band) {
        return Optional.ofNullable(nodata.getOrDefault(band, nodata.get(IMAGE)));
    }

    /** A value for each band, which together make the colour of missing pixels; often empty. */
    List<Number> nodataColour() throws IOException {
        List<Number> colour = new ArrayList<>();
        for (String value : ofImage().text("NODATA_VALUES").split(" ", -1)) {
            if (!value.isEmpty()) {
                colour.add(number(value, image));
            }
        }
        return colour;
    }

    /** Empty unless the band's colour is stated here. */
    Optional<Boolean> isAlpha(int band) {
        return Optional.ofNullable(alpha.get(band));
    }

    /** Null unless the {@code .aux.xml} file has one. */
    @Nullable GeoTransform transform() {
        return transform;
    }

    /** Empty unless the {@code .aux.xml} file has one. */
    String crs() {
        return crs;
    }

    Attributes ofImage() {
        return new Attributes(items.getOrDefault(IMAGE, Map.of()));
    }

    Attributes ofBand(int band) {
        Attributes attributes = new Attributes(items.getOrDefault(band, Map.of()));
        return nodata(band).map(value -> attributes.with(NODATA, value)).orElse(attributes);
    }

    private void parse(String xml, InputFile file) throws IOException {
        if (xml.isBlank()) {
            return;
        }
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        // GDAL copies control characters from its sources, which XML forbids.
        String legal = xml.replaceAll("[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\ufeff]", " ").strip();
        try {
            XMLStreamReader reader = factory.createXMLStreamReader(new StringReader(legal));
            if (nextChild(reader)) {
                readChildren(reader, IMAGE, file);
            }
        } catch (XMLStreamException | NumberFormatException e) {
            throw file.damaged("its GDAL metadata is invalid: " + e.getMessage());
        }
    }

    /**
     * Reads the children of the current element. The TIFF tag has a flat list of Item elements, and
     * all the other element names belong to the {@code .aux.xml} file.
     */
    private void readChildren(XMLStreamReader reader, int band, InputFile file)
            throws XMLStreamException, IOException {
        while (nextChild(reader)) {
            String element = attribute(reader, "domain").isEmpty() ? reader.getLocalName() : "";
            switch (element) {
                case "Item" -> {
                    String sample = attribute(reader, "sample");
                    int of = sample.isEmpty() ? IMAGE : Integer.parseInt(sample);
                    String role = attribute(reader, "role");
                    String name = attribute(reader, "name");
                    String text = unescaped(reader.getElementText());
                    if (role.isEmpty()) {
                        addItem(of, name, text);
                    } else {
                        addProperty(of, role, text, file);
                    }
                }
                case "PAMRasterBand" -> {
                    if (band != IMAGE) {
                        throw new XMLStreamException("a band lies inside another");
                    }
                    readChildren(
                            reader,
                            Math.max(0, Integer.parseInt(attribute(reader, "band")) - 1),
                            file);
                }
                case "Metadata" -> {
                    while (nextChild(reader)) {
                        addItem(band, attribute(reader, "key"), reader.getElementText());
                    }
                }
                case "NoDataValue", "Scale", "Offset", "Description", "UnitType", "ColorInterp" ->
                        addProperty(band, element, reader.getElementText(), file);
                case "GeoTransform" ->
                        transform = GeoTransform.ofGdal(reader.getElementText(), file);
                case "SRS" -> {
                    String text = reader.getElementText().strip();
                    crs = WellKnownText.epsgCode(text).orElse(text);
                }
                default -> skipElement(reader);
            }
        }
    }

    private void addProperty(int band, String role, String text, InputFile file)
            throws IOException {
        switch (role.toLowerCase(Locale.ROOT)) {
            case "scale" -> putUnless(1, "scale_factor", number(text, file), itemsOf(band));
            case "offset" -> putUnless(0, "add_offset", number(text, file), itemsOf(band));
            case "description" -> itemsOf(band).put("long_name", text);
            case "unittype" -> itemsOf(band).put("units", text);
            case "nodatavalue" -> nodata.put(band, number(text, file));
            case "colorinterp" -> alpha.put(band, text.equalsIgnoreCase("alpha"));
            default -> {}
        }
    }

    /** An item never replaces the band's own description or unit. */
    private void addItem(int band, String name, String text) {
        if (name.equals("long_name") || name.equals("units")) {
            itemsOf(band).putIfAbsent(name, text);
        } else if (!CF_NAMES.contains(name)) {
            itemsOf(band).put(name, text);
        }
    }

    private Map<String, Object> itemsOf(int band) {
        return items.computeIfAbsent(band, absent -> new LinkedHashMap<>());
    }

    /** A neutral scale or offset would only turn integers into floats. */
    private static void putUnless(
            double neutral, String name, Number value, Map<String, Object> values) {
        if (value.doubleValue() == neutral) {
            values.remove(name);
        } else {
            values.put(name, value.doubleValue());
        }
    }

    private static Number number(String text, InputFile file) throws IOException {
        String number = text.strip().toLowerCase(Locale.ROOT).replace(',', '.');
        if (number.contains("nan") || number.contains("#ind")) {
            return Double.NaN;
        }
        if (number.contains("inf")) {
            return number.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        try {
            if (number.matches("-?\\d{1,20}")) {
                return new BigDecimal(number);
            }
            return Double.parseDouble(number);
        } catch (NumberFormatException e) {
            throw file.damaged("its nodata, scale or offset '" + text + "' is no number");
        }
    }

    /** Moves to the next element inside the present one, or else to the present one's end. */
    private static boolean nextChild(XMLStreamReader reader) throws XMLStreamException {
        while (reader.hasNext()) {
            if (reader.next() == XMLStreamConstants.START_ELEMENT || reader.isEndElement()) {
                break;
            }
        }
        return reader.isStartElement();
    }

    private static void skipElement(XMLStreamReader reader) throws XMLStreamException {
        for (int depth = 1; depth > 0; ) {
            depth += nextChild(reader) ? 1 : -1;
        }
    }

    /** In a tag, GDAL escapes a value once more than XML asks. */
    private static String unescaped(String text) {
        return text.replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&quot;", "\"")
                .replace("&amp;", "&");
    }

    private static String attribute(XMLStreamReader reader, String name) {
        return Objects.requireNonNullElse(reader.getAttributeValue(null, name), "");
    }
}
