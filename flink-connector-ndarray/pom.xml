<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.chunkwise</groupId>
    <artifactId>chunkwise-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>flink-connector-ndarray</artifactId>
  <description>Queries chunked arrays in place with Flink SQL.</description>

  <properties>
    <maven.test.dependency.excludes>org.apache.flink:flink-table-planner_2.12</maven.test.dependency.excludes>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.chunkwise</groupId>
      <artifactId>chunkwise-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.chunkwise</groupId>
      <artifactId>chunkwise-planner</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.luben</groupId>
      <artifactId>zstd-jni</artifactId>
      <version>${zstd.version}</version>
    </dependency>
    <dependency>
      <groupId>io.airlift</groupId>
      <artifactId>aircompressor</artifactId>
      <version>${aircompressor.version}</version>
    </dependency>
    <dependency>
      <groupId>org.msgpack</groupId>
      <artifactId>msgpack-core</artifactId>
      <version>0.9.11</version>
    </dependency>
    <dependency>
      <groupId>com.fulcrumgenomics</groupId>
      <artifactId>jlibdeflate</artifactId>
      <version>0.1.0</version>
    </dependency>
    <!-- Part of the Flink distribution. -->
    <dependency>
      <groupId>at.yawk.lz4</groupId>
      <artifactId>lz4-java</artifactId>
      <version>${lz4.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-api-java-bridge</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-runtime</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- To compile the rule against. Tests run on the planner loader, as a stock Flink does. -->
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-planner_2.12</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apiguardian</groupId>
      <artifactId>apiguardian-api</artifactId>
      <version>1.1.2</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.chunkwise</groupId>
      <artifactId>chunkwise-testing</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <!-- zstd-jni and jlibdeflate keep their packages: native libraries bind by class name. -->
          <relocations>
            <relocation>
              <pattern>com.fasterxml.jackson</pattern>
              <shadedPattern>io.chunkwise.ndarray.shaded.jackson</shadedPattern>
            </relocation>
            <relocation>
              <pattern>io.airlift.compress</pattern>
              <shadedPattern>io.chunkwise.ndarray.shaded.aircompressor</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.msgpack</pattern>
              <shadedPattern>io.chunkwise.ndarray.shaded.msgpack</shadedPattern>
            </relocation>
          </relocations>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
