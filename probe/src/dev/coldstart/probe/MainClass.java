package dev.coldstart.probe;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** What the JVM was told to run. */
final class MainClass {
  private MainClass() {}

  /** The one that {@code -jar} names, which is then the whole class path. Null without one. */
  static File jar() {
    String path = System.getProperty("java.class.path", "");
    boolean isRun = !path.isEmpty() && System.getProperty("sun.java.command", "").startsWith(path);
    return isRun && new File(path).isFile() ? new File(path) : null;
  }

  /** The jar of the class path that has this class. Null for a folder, or a jar in a jar. */
  static File jarOf(Class<?> main) {
    try {
      File file = new File(main.getProtectionDomain().getCodeSource().getLocation().toURI());
      return file.isFile() ? file : null;
    } catch (URISyntaxException | RuntimeException noFile) {
      return null;
    }
  }

  /** Null where that is only a launcher, of a framework or of a source file. */
  static String name() throws IOException {
    String name = System.getProperty("sun.java.command", "").split(" ")[0];
    if (jar() != null) {
      try (JarFile jar = new JarFile(jar(), false)) {
        Manifest manifest = jar.getManifest();
        name = manifest == null ? "" : manifest.getMainAttributes().getValue("Main-Class");
      }
    }
    boolean isLauncher =
        name == null
            || name.isEmpty()
            || name.startsWith("io.quarkus.")
            || name.contains(".boot.loader.")
            || name.contains("/");
    return isLauncher ? null : name;
  }

  static Class<?> among(Class<?>[] classes) throws IOException {
    String name = name();
    for (Class<?> loaded : classes) {
      if (loaded.getName().equals(name)) {
        return loaded.getClassLoader() == null ? null : loaded;
      }
    }
    return null;
  }
}
