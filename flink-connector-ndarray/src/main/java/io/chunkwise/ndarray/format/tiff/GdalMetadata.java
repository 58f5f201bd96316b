package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;

import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** What GDAL adds to a TIFF: nodata, and items such as each band's scale and offset. */
final class GdalMetadata {

    private static final String IMAGE = "";

    /** Items left over from a NetCDF source. GDAL does not apply them, so they must not be. */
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
                    Dataset.CRS);

    private final InputFile file;
    private final Optional<Number> nodata;

    /** By the band's index as the XML has it. */
    private final Map<String, Map<String, Object>> items = new HashMap<>();

    GdalMetadata(TiffDirectory directory) throws IOException {
        this.file = directory.file();
        String text = directory.text(TiffTag.GDAL_NODATA);
        this.nodata = text.isBlank() ? Optional.empty() : Optional.of(number(text));
        String xml = directory.text(TiffTag.GDAL_METADATA);
        try {
            if (!xml.isBlank()) {
                parse(xml);
            }
        } catch (XMLStreamException e) {
            throw file.damaged("its GDAL metadata is no XML: " + e.getMessage());
        }
    }

    Optional<Number> nodata() {
        return nodata;
    }

    Attributes ofImage() {
        return new Attributes(items.getOrDefault(IMAGE, Map.of()));
    }

    Attributes ofBand(int band) {
        Attributes attributes =
                new Attributes(items.getOrDefault(Integer.toString(band), Map.of()));
        return nodata.map(value -> attributes.with("nodata", value)).orElse(attributes);
    }

    private void parse(String xml) throws XMLStreamException, IOException {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        // GDAL copies control characters from its sources, which XML forbids.
        XMLStreamReader reader =
                factory.createXMLStreamReader(
                        new StringReader(
                                xml.replaceAll("[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f]", " ")));
        while (reader.hasNext()) {
            if (reader.next() == XMLStreamConstants.START_ELEMENT
                    && reader.getLocalName().equals("Item")
                    && attribute(reader, "domain").isEmpty()) {
                add(
                        attribute(reader, "sample"),
                        attribute(reader, "name"),
                        attribute(reader, "role"),
                        unescaped(reader.getElementText()));
            }
        }
    }

    private void add(String band, String name, String role, String text) throws IOException {
        Map<String, Object> values = items.computeIfAbsent(band, absent -> new LinkedHashMap<>());
        switch (role) {
            case "scale" -> addUnless(1, "scale_factor", text, values);
            case "offset" -> addUnless(0, "add_offset", text, values);
            case "description" -> values.put("long_name", text);
            case "unittype" -> values.put("units", text);
            default -> {
                if (!CF_NAMES.contains(name)) {
                    values.putIfAbsent(name, text);
                }
            }
        }
    }

    /** A neutral scale or offset would only turn integers into floats. */
    private void addUnless(double neutral, String name, String text, Map<String, Object> values)
            throws IOException {
        double value = number(text).doubleValue();
        if (value != neutral) {
            values.put(name, value);
        }
    }

    private Number number(String text) throws IOException {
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

    /** GDAL escapes a value once more than XML asks. */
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
