package com.example.suite;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** What each test starts. */
@SpringBootApplication
public class SuiteApplication {}
