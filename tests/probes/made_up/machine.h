/* The made-up machine that the test drivers run in. See machine.c. */
#include <stddef.h>

/* The number in the variable MADE_UP_<name>. */
double setting(const char *name, double otherwise);

/* The CPU time between these two is left off the clocks. They advance by what the second is told instead. */
void work_begins(void);
void work_ends(double seconds, double cpu_share);

double seconds_now(void);
void hang(void);
