/** Three methods do the same work, in the proportions 5 : 3 : 2. */
public class KnownShares {
    static final int UNIT = 4000000;

    static int work_half(int count) {
        int value = 1;
        for (int i = 0; i < count; i++)
            value = (value * 31 + i) & 0xffff;
        return value;
    }

    static int work_third(int count) {
        int value = 1;
        for (int i = 0; i < count; i++)
            value = (value * 31 + i) & 0xffff;
        return value;
    }

    static int work_fifth(int count) {
        int value = 1;
        for (int i = 0; i < count; i++)
            value = (value * 31 + i) & 0xffff;
        return value;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int round = 0; round < 30; round++)
            sum += work_half(5 * UNIT) + work_third(3 * UNIT) + work_fifth(2 * UNIT);
        System.out.println(sum);
    }
}
