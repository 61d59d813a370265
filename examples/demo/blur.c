/* Blurs a picture, first along its rows and then along its columns. Both halves do the same sums,
 * and yet one takes far longer: docs/tutorial.md finds out why. Usage: blur [ROUNDS] */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 2048

/* Keeps each step a function of its own, as in a larger program. */
#define STEP __attribute__((noinline)) static void

static float picture[SIZE][SIZE], scratch[SIZE][SIZE];

STEP draw_squares(void)
{
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            picture[y][x] = (x / 16 + y / 16) % 2 ? 200 : 50;
}

STEP blur_rows(void)
{
    for (int y = 0; y < SIZE; y++)
        for (int x = 1; x < SIZE - 1; x++)
            scratch[y][x] = (picture[y][x - 1] + picture[y][x] + picture[y][x + 1]) / 3;
}

STEP blur_columns(void)
{
    for (int x = 0; x < SIZE; x++)
        for (int y = 1; y < SIZE - 1; y++)
            picture[y][x] = (scratch[y - 1][x] + scratch[y][x] + scratch[y + 1][x]) / 3;
}

STEP print_brightness(void)
{
    double sum = 0;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            sum += picture[y][x];
    printf("brightness %.3f\n", sum / SIZE / SIZE);
}

int main(int argc, char **argv)
{
    draw_squares();
    for (int rounds = argc > 1 ? atoi(argv[1]) : 20; rounds > 0; rounds--) {
        blur_rows();
        blur_columns();
    }
    print_brightness();
    return 0;
}
