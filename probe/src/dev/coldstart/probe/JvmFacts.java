package dev.coldstart.probe;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;

/**
 * What a comparison needs to know of this JVM. Written after ready, so it costs the run nothing.
 */
final class JvmFacts {
  private static final String ARCHIVE_FLAG = "-XX:SharedArchiveFile=";

  /** Those that move its work or its memory. The JVM chooses some by itself, as for a huge heap. */
  private static final String[] OPTIONS = {
    "UseCompressedOops",
    "UseCompressedClassPointers",
    "UseCompactObjectHeaders",
    "ObjectAlignmentInBytes",
    "CompactStrings",
    "UseCompiler",
    "TieredCompilation",
    "TieredStopAtLevel",
    "DoEscapeAnalysis",
    "InitialHeapSize",
    "MaxHeapSize",
    "UseG1GC",
    "UseSerialGC",
    "UseParallelGC"
  };

  private JvmFacts() {}

  static void write() throws ReflectiveOperationException {
    Events.fact("jdk", System.getProperty("java.version"));
    Events.fact("jdk.vendor", System.getProperty("java.vendor"));
    Events.fact("jvm.sharing", System.getProperty("java.vm.info", "").contains("sharing"));
    writeModules();
    // Last, because a runtime cut down with jlink may lack the management module.
    Events.fact("jvm.startAt", ThisProcess.jvmStart());
    String archives = "";
    for (String flag : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      Events.fact("jvm.flag", Secrets.maskFlag(flag));
      if (flag.startsWith(ARCHIVE_FLAG)) {
        archives = flag.substring(ARCHIVE_FLAG.length());
      }
    }
    if (!archives.isEmpty()) {
      writeArchiveMapped(archives.substring(archives.lastIndexOf(File.pathSeparatorChar) + 1));
    }
    try {
      writeOptions();
    } catch (LinkageError | RuntimeException notHotSpot) {
      // The flags that it was given say most of it.
    }
  }

  private static void writeOptions() {
    HotSpotDiagnosticMXBean jvm =
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    for (String name : OPTIONS) {
      try {
        Events.fact("jvm.option", name + "=" + jvm.getVMOption(name).getValue());
      } catch (IllegalArgumentException e) {
        // This release has no such option.
      }
    }
  }

  /** A JVM that has dropped a dynamic archive is still "sharing" the JDK's own. */
  private static void writeArchiveMapped(String archive) {
    try {
      String path = new File(archive).getCanonicalPath();
      // Other letters depend on the locale, and a wrong "no" would be worse than no answer.
      if (path.matches("[ -~&&[^?]]*")) {
        Events.fact("jvm.archiveMapped", ThisProcess.read("/proc/self/maps").contains(path));
      }
    } catch (IOException noProc) {
      // The launcher still has the JVM's own complaint.
    }
  }

  private static void writeModules() throws ReflectiveOperationException {
    Class<?> layers;
    try {
      layers = Class.forName("java.lang.ModuleLayer");
    } catch (ClassNotFoundException java8) {
      return;
    }
    Object boot = layers.getMethod("boot").invoke(null);
    for (Object module : (Iterable<?>) Reflect.call(boot, "modules")) {
      Events.fact("module", Reflect.call(module, "getName"));
    }
  }
}
