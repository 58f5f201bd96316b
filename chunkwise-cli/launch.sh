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

  local terminals=()
  [[ -t 0 ]] && terminals+=(-Dchunkwise.stdin-terminal=true)
  [[ -t 2 ]] && terminals+=(-Dchunkwise.stderr-terminal=true)
  export FLINK_CONF_DIR=${FLINK_CONF_DIR:-$root/chunkwise-cli/conf}
  # shellcheck disable=SC2086 # The user's options are split on purpose.
  exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" \
    --add-opens=java.base/java.{lang,net,io,nio,time,util,util.concurrent,util.concurrent.atomic}=ALL-UNNAMED \
    ${terminals[@]+"${terminals[@]}"} -Dchunkwise.root="$root" -Dlog4j2.configurationFile="$root/chunkwise-cli/conf/log4j2.properties" \
    ${CHUNKWISE_JAVA_OPTS:-} -cp "$root/$module/target/classes:$(<"$class_path")" "$main" "$@"
}
