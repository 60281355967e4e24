package dev.coldstart.probe;

import java.io.IOException;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Tells where the program opens a socket or sends a request. The JDK asks the default selector of
 * proxies before each, so this one stands before it, and passes its answers on.
 */
final class Calls extends ProxySelector {
  private static final int MOST_CALLS = 2000;

  /** Apart from those of the sampler's frames. */
  private static final int FIRST_FRAME_ID = 1_000_000_000;

  private static boolean isHearing;

  private final ProxySelector selector;
  private final AtomicInteger count = new AtomicInteger();
  private final Set<List<Object>> told = new HashSet<>();
  private FrameIds frames;

  private Calls(ProxySelector selector) {
    this.selector = selector;
  }

  static synchronized void hear() {
    ProxySelector selector = isHearing ? null : getDefault();
    if (selector != null) {
      isHearing = true;
      setDefault(new Calls(selector));
      Events.fact("hearsCalls", true);
    }
  }

  @Override
  public List<Proxy> select(URI uri) {
    // A call that comes just after ready in one start may come before it in the next.
    boolean isWanted = Application.isStarting() || !Events.isAlone();
    if (isWanted && count.get() < MOST_CALLS && uri != null && uri.getHost() != null) {
      count.incrementAndGet();
      try {
        tell(uri, new Throwable().getStackTrace());
      } catch (Throwable e) {
        Application.report(e);
      }
    }
    return selector.select(uri);
  }

  @Override
  public void connectFailed(URI uri, SocketAddress address, IOException failure) {
    selector.connectFailed(uri, address, failure);
  }

  private void tell(URI uri, StackTraceElement[] stack) throws IOException {
    Thread leading = Application.leadingThread();
    int port = uri.getPort() >= 0 ? uri.getPort() : "https".equals(uri.getScheme()) ? 443 : 80;
    String call =
        ("socket".equals(uri.getScheme()) ? "call connection " : "call request ")
            + (Thread.currentThread() == leading ? "main " : "beside ")
            + Events.word(uri.getHost() + ":" + port);
    synchronized (told) {
      if (frames == null) {
        frames = new FrameIds(FIRST_FRAME_ID);
        // The own code of a short start is known by this alone.
        Events.fact("mainClass", Application.hasBegun() ? null : MainClass.name());
      }
      if (told.add(Arrays.<Object>asList(call, Arrays.asList(stack)))) {
        frames.write(Events.prefix(System.nanoTime(), leading), call, stack, stack.length);
      }
    }
  }
}
