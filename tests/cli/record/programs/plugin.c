/* A library whose one inner function is named by -DNAME=… */
static volatile int sink;

__attribute__((noinline)) void NAME(void (*burn)(long))
{
    burn(50);
    sink = 1;
}

void enter(void (*burn)(long))
{
    NAME(burn);
    sink = 2;
}
