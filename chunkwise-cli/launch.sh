# Sourced by the launcher scripts, which set $root to the checkout.

# launch MODULE MAIN_CLASS [ARGUMENT...] builds the module if it is out of date, then runs it.
launch() {
  local module=$1 main=$2
  shift 2
  local class_path=$root/$module/target/class-path
  # The class path is absolute, so a checkout that has moved is out of date too.
  if ! grep -qsF "$root/" "$class_path" ||
    [[ -n $(find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -newer "$class_path" -print -quit) ]]; then
    echo "Building Chunkwise..." >&2
    (cd "$root" && mvn -B -q package -Dquick -Dmaven.test.skip -pl "$module" -am) </dev/null >&2
  fi

  export FLINK_CONF_DIR=${FLINK_CONF_DIR:-$root/chunkwise-cli/conf}
  # The jar of an earlier version may still be there.
  local jars
  jars=$(ls -t "$root/$module/target/$module"-*[0-9].jar | head -1):$(<"$class_path")
  if [[ $module == chunkwise-cli ]]; then
    # Flink would unpack its planner and its RPC system at each start, into class loaders of their own.
    # They come last, because each bundles libraries that the connectors have too.
    jars=$(tr : '\n' <<<"$jars" | grep -v '/flink-table-planner-loader[^/]*$' | paste -sd: -)
    jars+=$(printf ':%s' "$root/$module"/target/nested/*.jar)
  fi
  # The optimising compiler would spend a core on code that plans one query. A scan's loops pass
  # these higher counts within milliseconds.
  local tuning=(-XX:Tier4InvocationThreshold=300000 -XX:Tier4CompileThreshold=600000 -XX:Tier4BackEdgeThreshold=600000)
  if [[ -z ${CHUNKWISE_LOG:-} && ${CHUNKWISE_JAVA_OPTS:-} != *log4j* ]]; then
    tuning+=(-Dlog4j2.loggerContextFactory=io.chunkwise.cli.HintsOnlyLogging)
  fi
  local java=("${JAVA_HOME:+$JAVA_HOME/bin/}java"
    --add-opens=java.base/java.{lang,net,io,nio,time,util,util.concurrent,util.concurrent.atomic}=ALL-UNNAMED
    -Dchunkwise.root="$root" -Dlog4j2.configurationFile="$root/chunkwise-cli/conf/log4j2.properties"
    "${tuning[@]}" -cp "$jars")

  # Most of a short query's time goes to loading classes, so the JVM archives those of two sample queries.
  # The first runs as one task, and the second has a shuffle.
  local archive=$root/$module/target/classes.jsa handlers=$root/$module/target/handlers
  java+=(-Dchunkwise.handlers="$handlers")
  if [[ $module == chunkwise-cli && ! $archive -nt $class_path && -w ${archive%/*} ]]; then
    [[ -t 2 ]] && echo "Preparing a faster start..." >&2
    rm -rf "$handlers"
    mkdir -p "$handlers"
    "${java[@]}" -XX:ArchiveClassesAtExit="$archive.$$" "$main" query "$root/examples/weather.zarr" \
      "SELECT time.hour, lon, AVG(t2m), MAX(t2m) FROM data WHERE lat > 0 AND t2m > 0 GROUP BY time.hour, lon ORDER BY 1, 2, 3;
       SELECT FLOOR(t2m), SUM(t2m) FROM data /*+ OPTIONS('scan.parallelism' = '2') */ GROUP BY FLOOR(t2m)" \
      </dev/null &>/dev/null || : >"$archive.$$"
    mv -f "$archive.$$" "$archive" 2>/dev/null || : >"$archive"
  fi
  # An archive that this JVM cannot use is ignored.
  [[ -s $archive ]] && java+=(-XX:SharedArchiveFile="$archive" '-Xlog:cds*=off')
  # Moving the archive to a random address takes a tenth of a second.
  java+=(-XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0)

  # In the C locale, Java turns each byte of an argument that is not ASCII into a replacement sign.
  if [[ $(locale charmap 2>/dev/null) =~ ^(ANSI_X3.4-1968|US-ASCII|)$ ]]; then
    export LC_ALL=C.UTF-8
  fi

  [[ -t 0 ]] && java+=(-Dchunkwise.stdin-terminal=true)
  [[ -t 2 ]] && java+=(-Dchunkwise.stderr-terminal=true)
  # shellcheck disable=SC2086 # The user's options are split on purpose.
  exec "${java[@]}" ${CHUNKWISE_JAVA_OPTS:-} "$main" "$@"
}
