//! What a stack says that its thread is doing.
//!
//! A thread's state cannot tell: to the JVM, one that is blocked in a native read is runnable.

use crate::model::{Cause, Frame};

/// Anywhere in a stack, these make all that happens inside them class loading.
const LOADING: [&str; 8] = [
    "java.lang.ClassLoader.loadClass",
    "java.lang.ClassLoader.defineClass",
    "java.lang.ClassLoader.findBootstrapClass",
    "jdk.internal.loader.BuiltinClassLoader.loadClass",
    "jdk.internal.loader.BootLoader.loadClass",
    "java.net.URLClassLoader.findClass",
    "java.lang.invoke.InnerClassLambdaMetafactory.",
    "java.lang.invoke.InvokerBytecodeGenerator.",
];

/// As the innermost frame, these are the JVM finding, linking and verifying classes.
const LINKING: [&str; 7] = [
    "java.lang.Class.forName0",
    "java.lang.Class.getDeclaredMethods0",
    "java.lang.Class.getDeclaredFields0",
    "java.lang.Class.getDeclaredConstructors0",
    "java.lang.Class.getDeclaredClasses0",
    "jdk.internal.misc.Unsafe.ensureClassInitialized",
    "sun.misc.Unsafe.defineAnonymousClass",
];

/// Anywhere in a stack, these check the signatures of a jar, or the digests that those are of.
const VERIFYING: [&str; 7] = [
    "sun.security.util.SignatureFileVerifier.<init>",
    "sun.security.util.SignatureFileVerifier.process",
    "sun.security.util.ManifestDigester",
    "java.util.jar.JarVerifier$VerifierStream.",
    "javax.crypto.JarVerifier.verify",
    "org.springframework.boot.loader.jar.SecurityInfo.load",
    "org.springframework.boot.loader.jar.JarFileEntries.getCertification",
];

/// The way to those, which a jar without a signature takes too.
const TO_VERIFYING: [&str; 2] =
    ["java.util.jar.JarFile.initializeVerifier", "java.util.jar.JarVerifier."];

/// The second calls the first only in a signed jar, whose manifest has a digest for each entry.
const READING_DIGESTS: [&str; 2] =
    ["java.util.jar.JarFile.getManifest", "java.util.jar.JarFile.maybeInstantiateVerifier"];

const SLEEPING: [&str; 2] = ["java.lang.Thread.sleep", "java.lang.VirtualThread.sleep"];

const WAITING: [&str; 5] = [
    "jdk.internal.misc.Unsafe.park",
    "sun.misc.Unsafe.park",
    "java.lang.VirtualThread.park",
    "java.lang.Object.wait",
    "java.lang.ProcessHandleImpl.waitForProcessExit0",
];

const NETWORK: [&str; 15] = [
    "sun.nio.ch.Net.",
    "sun.nio.ch.NioSocketImpl.",
    "sun.nio.ch.SocketDispatcher.",
    "sun.nio.ch.SocketChannelImpl.",
    "sun.nio.ch.DatagramChannelImpl.",
    "sun.nio.ch.UnixDomainSockets.",
    "sun.nio.ch.SelectorImpl.lockAndDoSelect",
    "java.net.SocketInputStream.",
    "java.net.SocketOutputStream.",
    "java.net.PlainSocketImpl.",
    "java.net.DualStackPlainSocketImpl.",
    "java.net.PlainDatagramSocketImpl.",
    "java.net.Inet4AddressImpl.",
    "java.net.Inet6AddressImpl.",
    "java.net.NetworkInterface.getAll",
];

const DISK: [&str; 12] = [
    "java.io.FileInputStream.",
    "java.io.FileOutputStream.",
    "java.io.RandomAccessFile.",
    "java.io.FileDescriptor.",
    "java.io.UnixFileSystem.",
    "java.io.WinNTFileSystem.",
    "sun.nio.fs.UnixNativeDispatcher.",
    "sun.nio.fs.LinuxNativeDispatcher.",
    "sun.nio.fs.WindowsNativeDispatcher.",
    "sun.nio.ch.FileDispatcherImpl.",
    "sun.nio.ch.UnixFileDispatcherImpl.",
    "java.nio.MappedMemoryUtils.",
];

/// A socket's own frames are this near to the call that blocks.
const NEAR: usize = 6;

pub fn is_among(frame: &Frame, starts: &[&str]) -> bool {
    starts.iter().any(|start| frame.name().starts_with(start))
}

/// The frame by which the verification of a signed jar was entered, where that is what runs.
pub fn verifier<'a>(stack: &[&'a Frame]) -> Option<&'a Frame> {
    let reads_digests = |pair: &[&Frame]| pair.iter().map(|it| it.name()).eq(READING_DIGESTS);
    let Some(at) = stack.iter().rposition(|frame| is_among(frame, &VERIFYING)) else {
        return stack.windows(2).find(|pair| reads_digests(pair)).map(|pair| pair[1]);
    };
    let callers = stack[at + 1..].iter().take_while(|frame| is_among(frame, &TO_VERIFYING));
    Some(stack[at + callers.count()])
}

/// `stack` begins with the innermost frame, and `known` is what the JVM itself said.
pub fn of(stack: &[&Frame], known: Option<Cause>) -> Cause {
    let within = |depth, starts: &[&str]| stack.iter().take(depth).any(|it| is_among(it, starts));
    // A static initializer is ordinary code, even where a loader has called it.
    let mut in_loader = stack.iter().take_while(|frame| frame.function() != "<clinit>");
    let is_loader = |frame: &&Frame| {
        is_among(frame, &LOADING)
            || (frame.name().contains("ClassLoader.loadClass") && !is_among(frame, &["java."]))
    };
    if verifier(stack).is_some() {
        return Cause::JarVerification;
    }
    if in_loader.any(is_loader) || within(1, &LINKING) {
        return Cause::ClassLoading;
    }
    match known {
        Some(known) => known,
        None if within(NEAR, &SLEEPING) => Cause::Sleeping,
        None if within(NEAR, &NETWORK) => Cause::Network,
        None if within(1, &WAITING) => Cause::Waiting,
        None if within(1, &DISK) => Cause::Disk,
        None => Cause::Computing,
    }
}
