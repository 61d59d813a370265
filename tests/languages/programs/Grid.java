/** Works in a method that the JIT compiles, for as many rounds as it is told. */
public class Grid {
    static int innerWork(int n) {
        return n < 2 ? n : innerWork(n - 1) + innerWork(n - 2);
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int round = 0; round < Integer.parseInt(arguments[0]); round++) {
            sum += innerWork(26);
            if (round == 100)
                System.out.println("warm");
        }
        System.out.println(sum);
    }
}
