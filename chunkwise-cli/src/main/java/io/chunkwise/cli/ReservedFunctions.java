package io.chunkwise.cli;

import io.chunkwise.cli.SqlTokens.Token;

import java.util.List;
import java.util.Set;

/** Puts backticks around calls of our functions whose names Flink's parser reserves. */
final class ReservedFunctions {
    private static final Set<String> NAMES =
            Set.of("CORR", "REGR_SLOPE", "REGR_INTERCEPT", "REGR_R2");

    private ReservedFunctions() {}

    /** Line numbers stay the same, for error messages. */
    static String quote(String sql) {
        List<Token> tokens = SqlTokens.of(sql);
        StringBuilder quoted = new StringBuilder(sql);
        for (int at = tokens.size() - 1; at >= 0; at--) {
            Token token = tokens.get(at);
            if (NAMES.contains(token.keyword())
                    && SqlTokens.at(tokens, at + 1).text().equals("(")) {
                quoted.insert(token.end(), '`').insert(token.start(), '`');
            }
        }
        return quoted.toString();
    }
}
