/** Computes on two threads, with garbage to collect and null checks that the JVM makes by catching SIGSEGV. */
final class Busy {
    private Busy() {}

    static long crunch(long x) {
        for (int i = 0; i < 100_000; i++) x = x * 6364136223846793005L + (x >>> 29);
        return x;
    }

    static long work() {
        long x = 1;
        for (int round = 0; round < 2000; round++) {
            long[] cells = round % 500 == 499 ? null : new long[10_000];
            try {
                x = crunch(x + cells.length);
            } catch (NullPointerException expected) {
                x++;
            }
        }
        return x;
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread other = new Thread(Busy::work, "second-worker");
        other.start();
        System.out.println(work());
        other.join();
        System.exit(3);
    }
}
