package io.chunkwise.cli;

import io.chunkwise.cli.SqlScript.Statement;
import io.chunkwise.cli.SqlTokens.Token;
import io.chunkwise.ndarray.cf.TimePart;

import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.util.ExceptionUtils;

import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The failure of a statement, with a message that names the line and the word of the script that
 * caused it.
 */
final class StatementException extends Exception {

    private static final long serialVersionUID = 1L;

    /** How Flink's parser and validator give a position within one statement. */
    private static final Pattern POSITION =
            Pattern.compile(
                    "(?i)\\s*(?:at|from) line (\\d+), column (\\d+)(?: to line \\d+, column \\d+)?:? ?");

    /**
     * Calcite takes a column of USING from both tables in GROUP BY, but from one table in ORDER BY.
     * In WHERE it does not choose.
     */
    private static final String USING_ADVICE =
            "To filter, or to group and order, by a column of USING, write its table before it in each clause.";

    private static final String QUOTE_ADVICE =
            "Put text in single quotes, and a name in backticks.";

    private StatementException(String message, Throwable cause) {
        super(message, cause);
    }

    /**
     * @param nameLine whether to give the line even if the failure has no position in the statement
     * @param isReserved tells whether a word is reserved in SQL
     */
    static StatementException of(
            Statement statement,
            Throwable failure,
            boolean nameLine,
            Predicate<String> isReserved) {
        String cause = Failures.explain(failure);
        for (Throwable level = failure; level != null; level = level.getCause()) {
            Matcher position = POSITION.matcher(String.valueOf(level.getMessage()));
            if (!position.find() || Failures.isThrownByChunkwise(level)) {
                continue;
            }
            int line = Integer.parseInt(position.group(1));
            List<Token> tokens = SqlTokens.of(statement.text());
            int at =
                    tokenAt(
                            tokens,
                            index(statement.text(), line, Integer.parseInt(position.group(2))));
            String advice = "";
            if (ExceptionUtils.findThrowable(failure, SqlParserException.class).isPresent()) {
                // The parser may stop one token before the word that it cannot place, or after it.
                Token reserved =
                        Stream.of(at, at + 1, at - 1)
                                .map(near -> SqlTokens.at(tokens, near))
                                .filter(
                                        token ->
                                                token.isWord()
                                                        && !BareNames.CLAUSE_WORDS.contains(
                                                                token.keyword()))
                                .filter(token -> isReserved.test(token.text()))
                                .findFirst()
                                .orElse(null);
                advice =
                        cause.contains("\\\"")
                                ? "\n" + QUOTE_ADVICE
                                : reserved == null
                                        ? ""
                                        : "\n"
                                                + backtickAdvice(reserved.text())
                                                + timePartAdvice(" ", reserved);
            } else if (cause.contains("not found in any table")) {
                advice = timePartAdvice("\n", tokens.get(at));
            } else if ((cause.contains("is not being grouped") || cause.contains("is ambiguous"))
                    && tokens.stream().anyMatch(token -> token.keyword().equals("USING"))) {
                advice = "\n" + USING_ADVICE;
            }
            return new StatementException(
                    "line "
                            + (statement.line() + line - 1)
                            + ", at "
                            + tokens.get(at).text()
                            + ": "
                            + POSITION.matcher(cause).replaceFirst("").strip()
                            + advice,
                    failure);
        }
        return new StatementException(
                nameLine ? "line " + statement.line() + ": " + cause : cause, failure);
    }

    private static String backtickAdvice(String word) {
        return "SQL reserves the word "
                + word
                + ". To use it as a name, put it in backticks: `"
                + word
                + "`.";
    }

    /** Someone who writes {@code month} for a column mostly means {@code time.month}. */
    private static String timePartAdvice(String separator, Token token) {
        return Stream.of(TimePart.values())
                .map(part -> part.columnName("time"))
                .filter(("time." + token.text().replace("`", ""))::equalsIgnoreCase)
                .map(
                        column ->
                                separator
                                        + "That part of an array's time is the column `"
                                        + column
                                        + "`.")
                .findAny()
                .orElse("");
    }

    private static int index(String text, int line, int column) {
        Matcher lineBreak = Pattern.compile("\\r\\n|[\\r\\n]").matcher(text);
        int start = 0;
        for (int passed = 1; passed < line && lineBreak.find(); passed++) {
            start = lineBreak.end();
        }
        return start + column - 1;
    }

    private static int tokenAt(List<Token> tokens, int index) {
        int at = 0;
        while (at < tokens.size() - 1 && tokens.get(at).end() <= index) {
            at++;
        }
        return at;
    }
}
