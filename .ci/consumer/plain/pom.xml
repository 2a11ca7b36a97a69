<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>consumer</groupId>
    <artifactId>consumer</artifactId>
    <version>1</version>
  </parent>

  <artifactId>plain</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.rockpool</groupId>
      <artifactId>rockpool-core</artifactId>
      <version>${rockpool.version}</version>
    </dependency>
    <dependency>
      <groupId>io.rockpool</groupId>
      <artifactId>rockpool-micrometer</artifactId>
      <version>${rockpool.version}</version>
    </dependency>
  </dependencies>
</project>
