package dev.coldstart.probe;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The jars of the program, and the classes that it has loaded from each. Written after ready. */
final class Libraries {
  /** All of the program's own code is one library. */
  static final String OWN = "application";

  private static final String MANIFEST = "META-INF/MANIFEST.MF";
  private static final String BOOT_LOADER = "org.springframework.boot.loader.";

  /** Docker splits a line of a log at 16 KiB. */
  private static final int FIELDS_A_LINE = 50;

  private final List<String> ownFiles = new ArrayList<>();

  /** By jar, the fields of its lines. */
  private final Map<String, List<String>> fields = new TreeMap<>();

  /** By package and then by jar, the count of classes. */
  private final Map<String, Map<String, Integer>> counts = new TreeMap<>();

  private Libraries() {}

  /** {@code mainClass} is null in a program that is not Spring. */
  static void write(Class<?>[] classes, Class<?> mainClass, ClassLoader loader) throws IOException {
    Libraries libraries = new Libraries();
    Class<?> main = mainClass == null ? MainClass.among(classes) : mainClass;
    String source = main == null ? null : locationOf(main);
    libraries.ownFiles.add(source == null ? "" : fileOf(source));
    libraries.ownFiles.add(MainClass.jar() == null ? "" : MainClass.jar().getName());
    if (mainClass == null && main != null) {
      Events.fact("mainClass", main.getName());
    }
    for (Class<?> loaded : classes) {
      libraries.count(loaded);
    }
    libraries.addPackages();
    libraries.addBundled(
        main == null || MainClass.jar() != null ? MainClass.jar() : MainClass.jarOf(main));
    for (URL manifest : Collections.list(loader.getResources(MANIFEST))) {
      String url = manifest.toString();
      libraries.fieldsOf(libraries.jarOf(url.substring(0, url.length() - MANIFEST.length())));
    }
    libraries.writeLines();
  }

  /** Null for a class of the JDK's, and for one that was generated. */
  private static String locationOf(Class<?> loaded) {
    if (loaded.getClassLoader() == null || loaded.isArray() || loaded.getName().contains("$$")) {
      return null;
    }
    CodeSource source = loaded.getProtectionDomain().getCodeSource();
    return source == null || source.getLocation() == null ? null : source.getLocation().toString();
  }

  /** The last name in a URL such as {@code jar:nested:/app.jar/!BOOT-INF/lib/a.jar!/}. */
  static String fileOf(String location) {
    int end = location.length();
    while (end > 0 && "!/".indexOf(location.charAt(end - 1)) >= 0) {
      end--;
    }
    return location.substring(location.lastIndexOf('/', end - 1) + 1, end);
  }

  /**
   * Null for the JDK's, the probe's and generated code. Classes in a folder are the program's own.
   */
  private String jarOf(String location) {
    String file = fileOf(location);
    boolean isJdks = location.startsWith("jrt:") || location.contains("/jre/lib/");
    // What Quarkus generates lies in the packages of others, and would take those over.
    boolean isGenerated = isQuarkus() && file.endsWith("-bytecode.jar");
    if (isJdks
        || isGenerated
        || file.equals("coldstart-probe.jar")
        || file.equals("coldstart-hook.jar")) {
      return null;
    }
    boolean isOwn = ownFiles.contains(file) || location.contains("/app/" + file) && isQuarkus();
    return isOwn || !file.endsWith(".jar") ? OWN : file;
  }

  /** Its launcher is a library's, and the program's own jars lie in {@code app}. */
  private boolean isQuarkus() {
    return ownFiles.contains("quarkus-run.jar");
  }

  private void count(Class<?> loaded) {
    String name = loaded.getName();
    String location = locationOf(loaded);
    String jar = location == null ? null : jarOf(location);
    if (jar == null || name.startsWith("org.springframework.boot.Coldstart")) {
      return;
    }
    if (loaded.getSigners() != null && !jar.equals(OWN) && fieldsOf(jar).isEmpty()) {
      fieldsOf(jar).add("signed=true");
    }
    String inPackage = name.substring(0, Math.max(0, name.lastIndexOf('.')));
    if (!counts.containsKey(inPackage)) {
      counts.put(inPackage, new TreeMap<String, Integer>());
    }
    add(counts.get(inPackage), name.startsWith(BOOT_LOADER) ? "spring-boot-loader.jar" : jar, 1);
  }

  private static void add(Map<String, Integer> sums, String key, int count) {
    sums.put(key, count + (sums.containsKey(key) ? sums.get(key) : 0));
  }

  /**
   * A package counts with the one around it, where that has classes of the same jar alone. The own
   * jar may be shaded, with a library at any depth, so it keeps all of its packages.
   */
  private void addPackages() {
    Map<String, Map<String, Integer>> roots = new TreeMap<>();
    for (Map.Entry<String, Map<String, Integer>> entry : counts.entrySet()) {
      String outer = entry.getKey();
      while (outer.contains(".") && !roots.containsKey(outer)) {
        outer = outer.substring(0, outer.lastIndexOf('.'));
      }
      Map<String, Integer> around = roots.get(outer);
      boolean isAlike = around != null && around.keySet().equals(entry.getValue().keySet());
      if (!isAlike || around.containsKey(OWN)) {
        roots.put(entry.getKey(), entry.getValue());
        continue;
      }
      for (Map.Entry<String, Integer> count : entry.getValue().entrySet()) {
        add(around, count.getKey(), count.getValue());
      }
    }
    for (Map.Entry<String, Map<String, Integer>> root : roots.entrySet()) {
      for (Map.Entry<String, Integer> count : root.getValue().entrySet()) {
        fieldsOf(count.getKey()).add("package=" + root.getKey() + ":" + count.getValue());
      }
    }
  }

  /** A shaded jar keeps the coordinates of what Maven built and was merged into it. */
  private void addBundled(File ownJar) throws IOException {
    if (ownJar == null) {
      return;
    }
    try (JarFile jar = new JarFile(ownJar, false)) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        String name = entry.getName();
        if (name.startsWith("META-INF/maven/") && name.endsWith("/pom.properties")) {
          Properties pom = new Properties();
          try (InputStream in = jar.getInputStream(entry)) {
            pom.load(in);
          }
          String id = pom.get("groupId") + ":" + pom.get("artifactId") + ":" + pom.get("version");
          fieldsOf(OWN).add("bundles=" + Events.word(id));
        }
      }
    }
  }

  private List<String> fieldsOf(String jar) {
    if (jar != null && !fields.containsKey(jar)) {
      fields.put(jar, new ArrayList<String>());
    }
    return jar == null ? null : fields.get(jar);
  }

  private void writeLines() {
    Pattern versioned = Pattern.compile("(.+?)(?:-(\\d+(?:\\.\\d.*)?))?\\.jar");
    for (Map.Entry<String, List<String>> jar : fields.entrySet()) {
      Matcher parts = versioned.matcher(jar.getKey());
      String head = "library " + OWN + " own=true";
      if (parts.matches()) {
        String version = parts.group(2) == null ? "" : " version=" + Events.word(parts.group(2));
        head = "library " + Events.word(parts.group(1)) + version;
      }
      List<String> all = jar.getValue();
      for (int from = 0; from == 0 || from < all.size(); from += FIELDS_A_LINE) {
        List<String> some = all.subList(from, Math.min(all.size(), from + FIELDS_A_LINE));
        Events.write(System.nanoTime(), (head + " " + String.join(" ", some)).trim());
      }
    }
  }
}
