package io.chunkwise.planner;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.List;

/**
 * A class loader that sees both the planner and a connector. A stock Flink hides its planner in a
 * class loader that knows no connector, so the packages that need both are defined again here.
 */
final class RuleClassLoader extends ClassLoader {

    private static final String PLANNER_CLASS =
            "org.apache.flink.table.planner.calcite.CalciteConfig";
    private static final String PLANNER_MODULE =
            "org.apache.flink.table.planner.loader.PlannerModule";

    private final ClassLoader connector;
    private final List<String> ownPackages;

    /**
     * @param ownClasses the names of classes whose packages this loader defines itself
     */
    RuleClassLoader(ClassLoader connector, List<String> ownClasses)
            throws ReflectiveOperationException {
        super("chunkwise-rules", plannerLoader(connector));
        this.connector = connector;
        this.ownPackages =
                ownClasses.stream()
                        .map(name -> name.substring(0, name.lastIndexOf('.') + 1))
                        .toList();
    }

    private static ClassLoader plannerLoader(ClassLoader connector)
            throws ReflectiveOperationException {
        try {
            return connector.loadClass(PLANNER_CLASS).getClassLoader();
        } catch (ClassNotFoundException hidden) {
            Class<?> module = connector.loadClass(PLANNER_MODULE);
            Method instance = module.getDeclaredMethod("getInstance");
            Method loader = module.getDeclaredMethod("getSubmoduleClassLoader");
            instance.setAccessible(true);
            loader.setAccessible(true);
            return (ClassLoader) loader.invoke(instance.invoke(null));
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (ownPackages.stream().anyMatch(name::startsWith)) {
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded == null ? define(name) : loaded;
            }
        }
        // A planner on the class path may see another connector's copy of the shared modules.
        return name.startsWith("io.chunkwise.")
                ? connector.loadClass(name)
                : super.loadClass(name, resolve);
    }

    /** Serves the connector's libraries, which the planner lacks. */
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        return connector.loadClass(name);
    }

    private Class<?> define(String name) throws ClassNotFoundException {
        try (InputStream in = connector.getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] code = in.readAllBytes();
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
