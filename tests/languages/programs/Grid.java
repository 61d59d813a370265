/** Works for a while in a method that the JIT compiles. */
public class Grid {
    static int innerWork(int n) {
        return n < 2 ? n : innerWork(n - 1) + innerWork(n - 2);
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int round = 0; round < 1000; round++)
            sum += innerWork(26);
        System.out.println(sum);
    }
}
