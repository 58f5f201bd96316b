<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.chunkwise</groupId>
  <artifactId>chunkwise-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>

  <name>Chunkwise</name>
  <description>Apache Flink connectors for data too large or too wide to hold.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>chunkwise-testing</module>
    <module>chunkwise-core</module>
    <module>chunkwise-expression</module>
    <module>chunkwise-planner</module>
    <module>flink-connector-ndarray</module>
    <module>flink-connector-index</module>
    <module>flink-sql-sorted-bucket</module>
    <module>chunkwise-cli</module>
    <module>e2e-tests</module>
    <module>benchmarks</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>

    <flink.version>2.3.0</flink.version>
    <aircompressor.version>2.0.3</aircompressor.version>
    <jackson.version>2.20.1</jackson.version>
    <log4j.version>2.25.3</log4j.version>
    <lz4.version>1.10.3</lz4.version>
    <slf4j.version>1.7.36</slf4j.version>
    <zstd.version>1.5.7-24</zstd.version>

    <chunkwise.corpus>${maven.multiModuleProjectDirectory}/../shared/corpus</chunkwise.corpus>
    <quick>false</quick>
    <!-- These fill in the licence texts of the SQL jars. -->
    <copyright.years>the years</copyright.years>
    <copyright.holder>and the holders, that META-INF/NOTICE gives for each library</copyright.holder>
    <organizationName>copyright holder</organizationName>
    <test.excludedGroups>conformance</test.excludedGroups>
    <!-- Tests are mostly start-up, which the optimizing compiler would only slow down. -->
    <!-- With the first compiler alone, the code cache would be too small for many planners in one JVM. -->
    <test.jvmArgs>-Xmx2g -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED</test.jvmArgs>
    <errorprone.args>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -Xep:MissingSummary:OFF -Xep:BooleanParameter:WARN</errorprone.args>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.apache.logging.log4j</groupId>
        <artifactId>log4j-bom</artifactId>
        <version>${log4j.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>${jackson.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.assertj</groupId>
        <artifactId>assertj-core</artifactId>
        <version>3.27.6</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>${slf4j.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>${project.build.directory}/licence-texts</directory>
        <filtering>true</filtering>
      </resource>
    </resources>

    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.4.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <!-- Writes the class path that a launcher script hands to java, or that a SQL jar's NOTICE must cover. -->
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
          <executions>
            <execution>
              <id>class-path</id>
              <phase>package</phase>
              <goals>
                <goal>build-classpath</goal>
              </goals>
              <configuration>
                <includeScope>runtime</includeScope>
                <outputFile>${project.build.directory}/class-path</outputFile>
                <regenerateFile>true</regenerateFile>
              </configuration>
            </execution>
            <execution>
              <!-- The bundled libraries under these licences do not carry their texts. -->
              <id>licence-texts</id>
              <phase>generate-resources</phase>
              <goals>
                <goal>unpack</goal>
              </goals>
              <configuration>
                <skip>${quick}</skip>
                <artifactItems>
                  <artifactItem>
                    <groupId>org.codehaus.mojo</groupId>
                    <artifactId>license-maven-plugin</artifactId>
                    <version>2.4.0</version>
                    <includes>**/bsd_2/license.*,**/bsd_3/license.*,**/mit/license.*</includes>
                    <outputDirectory>${project.build.directory}/licence-texts</outputDirectory>
                    <fileMappers>
                      <org.codehaus.plexus.components.io.filemappers.RegExpFileMapper>
                        <pattern>/license\.txt\.ftl$</pattern>
                        <replacement>.txt</replacement>
                      </org.codehaus.plexus.components.io.filemappers.RegExpFileMapper>
                    </fileMappers>
                  </artifactItem>
                </artifactItems>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <!-- A connector's one deployable jar. Each connector adds its own relocations. -->
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
          <executions>
            <execution>
              <id>sql-jar</id>
              <phase>package</phase>
              <goals>
                <goal>shade</goal>
              </goals>
              <configuration>
                <skip>${quick}</skip>
                <shadedArtifactAttached>true</shadedArtifactAttached>
                <shadedClassifierName>sql</shadedClassifierName>
                <createDependencyReducedPom>false</createDependencyReducedPom>
                <filters>
                  <filter>
                    <artifact>*:*</artifact>
                    <excludes>
                      <exclude>module-info.class</exclude>
                      <exclude>META-INF/DEPENDENCIES</exclude>
                      <exclude>META-INF/MANIFEST.MF</exclude>
                      <exclude>META-INF/maven/**</exclude>
                      <exclude>META-INF/proguard/**</exclude>
                      <exclude>META-INF/versions/**</exclude>
                    </excludes>
                  </filter>
                </filters>
                <!-- A job may load one connector from lib/ and another from ADD JAR. Were the shared modules to keep
                     their names, it would give the first connector's objects the second one's classes. The budgets
                     stay common, so that they share one cap, and so does a function that compiled plans name. -->
                <relocations combine.children="append">
                  <relocation>
                    <pattern>io.chunkwise.core.</pattern>
                    <shadedPattern>${connector.package}.shaded.core.</shadedPattern>
                    <excludes>
                      <exclude>io.chunkwise.core.memory.*</exclude>
                      <exclude>io.chunkwise.core.SharedOptions</exclude>
                    </excludes>
                  </relocation>
                  <relocation>
                    <pattern>io.chunkwise.expression.</pattern>
                    <shadedPattern>${connector.package}.shaded.expression.</shadedPattern>
                  </relocation>
                  <relocation>
                    <pattern>io.chunkwise.planner.</pattern>
                    <shadedPattern>${connector.package}.shaded.planner.</shadedPattern>
                    <excludes>
                      <exclude>io.chunkwise.planner.Merge*</exclude>
                    </excludes>
                  </relocation>
                </relocations>
                <transformers>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer"/>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheLicenseResourceTransformer"/>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                    <resource>META-INF/LICENSE</resource>
                    <file>${maven.multiModuleProjectDirectory}/LICENSE</file>
                  </transformer>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                    <resource>META-INF/NOTICE</resource>
                  </transformer>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                    <resource>META-INF/NOTICE.txt</resource>
                  </transformer>
                  <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                    <resource>META-INF/FastDoubleParser-LICENSE</resource>
                  </transformer>
                </transformers>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <compilerArgs>
            <!-- By default each concatenation generates classes when it first runs, which slows the start. -->
            <arg>-XDstringConcat=inline</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <argLine>${test.jvmArgs}</argLine>
          <excludedGroups>${test.excludedGroups}</excludedGroups>
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          <systemPropertyVariables>
            <chunkwise.root>${maven.multiModuleProjectDirectory}</chunkwise.root>
            <chunkwise.corpus>${chunkwise.corpus}</chunkwise.corpus>
            <junit.jupiter.execution.timeout.default>4m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <argLine>${test.jvmArgs}</argLine>
          <excludedGroups>${test.excludedGroups}</excludedGroups>
          <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
          <systemPropertyVariables>
            <chunkwise.root>${maven.multiModuleProjectDirectory}</chunkwise.root>
            <chunkwise.corpus>${chunkwise.corpus}</chunkwise.corpus>
            <junit.jupiter.execution.timeout.default>4m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <googleJavaFormat>
              <version>1.28.0</version>
              <style>AOSP</style>
            </googleJavaFormat>
            <importOrder>
              <order>io.chunkwise,org.apache.flink,,javax,java,\#</order>
            </importOrder>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- The formatter and the linters. -Dquick leaves them out. -->
      <id>checks</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs combine.children="append">
                <arg>-Xlint:all,-processing,-classfile,-path,-try</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.args} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.chunkwise -XepOpt:NullAway:ExcludedFieldAnnotations=picocli.CommandLine.Spec,picocli.CommandLine.Mixin</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.args} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=io.chunkwise</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Adds the tests that need the corpus or an outside tool. -->
      <id>conformance</id>
      <properties>
        <test.excludedGroups/>
      </properties>
    </profile>
  </profiles>
</project>
