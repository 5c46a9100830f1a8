// Three ranks make every kind of MPI call, with amounts that tests/end_to_end/messages/amounts_test.cpp lists by
// function. An int has 4 bytes. Build it without inlining and without tail calls.
#include <assert.h>
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 3, ROOM = 4096, POSTED = 40, REQUESTS = 2 * POSTED };
#define WORLD MPI_COMM_WORLD
#define INT MPI_INT

static int rank, next, previous;
static int out[ROOM], in[ROOM];
static MPI_Request requests[REQUESTS];
static const int starts[] = {0, 100, 200}, rising[] = {1, 2, 3};

static void ring(void) {
    MPI_Sendrecv(out, 10 * (rank + 1), INT, next, 0, in, ROOM, INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 2, INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

static void nobody(void) {
    MPI_Send(out, 5, INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 5, INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 5, INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(in, 5, INT, next, 99, WORLD, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void modes(void) {
    MPI_Message message;
    MPI_Status status;
    if (rank == 0) {
        MPI_Send(out, 0, INT, 1, 7, WORLD);
        MPI_Ssend(out, 2, INT, 1, 0, WORLD);
        MPI_Bsend(out, 3, INT, 1, 0, WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, ROOM, INT, MPI_ANY_SOURCE, 7, WORLD, &status);
        assert(status.MPI_SOURCE == 0);
        MPI_Mprobe(0, 0, WORLD, &message, &status);
        MPI_Mrecv(in, ROOM, INT, &message, MPI_STATUS_IGNORE);
        MPI_Mprobe(0, 0, WORLD, &message, &status);
        MPI_Imrecv(in, ROOM, INT, &message, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
}

// The same line receives from two callers, and its sizes change.
static void receive(void) { MPI_Recv(in, ROOM, INT, previous, 0, WORLD, MPI_STATUS_IGNORE); }

static void send_and_receive(int count) {
    MPI_Bsend(out, count, INT, next, 0, WORLD);
    receive();
}

static void one_caller(void) {
    for (int i = 0; i < 6; i++) send_and_receive(i < 3 ? 1 : 100);
}

static void another_caller(void) { send_and_receive(100); }

// Each rank gets 800 bytes, in buffers that could take more.
static void post(void) {
    for (int i = 0; i < POSTED; i++) {
        MPI_Irecv(&in[i * 64], 64, INT, previous, 0, WORLD, &requests[2 * i]);
        MPI_Isend(out, 5, INT, next, 0, WORLD, &requests[2 * i + 1]);
    }
}

static void completions(MPI_Status* one, MPI_Status* all) {
    int done = 0, index = 0, indexes[REQUESTS];
    post();
    for (int i = 0; i < REQUESTS; i++) MPI_Wait(&requests[i], one);
    post();
    for (int i = 0; i < REQUESTS; i += done) MPI_Test(&requests[i], &done, one);
    post();
    MPI_Waitall(REQUESTS, requests, all);
    post();
    for (done = 0; !done;) MPI_Testall(REQUESTS, requests, &done, all);
    post();
    for (int i = 0; i <= REQUESTS; i++) MPI_Waitany(REQUESTS, requests, &index, one);
    post();
    for (done = 0; !done || index != MPI_UNDEFINED;) MPI_Testany(REQUESTS, requests, &index, &done, one);
    post();
    for (done = 0; done != MPI_UNDEFINED;) MPI_Waitsome(REQUESTS, requests, &done, indexes, all);
    post();
    for (done = 0; done != MPI_UNDEFINED;) MPI_Testsome(REQUESTS, requests, &done, indexes, all);
}

static void persistent(void) {
    MPI_Recv_init(in, ROOM, INT, previous, 0, WORLD, &requests[0]);
    MPI_Send_init(out, 6, INT, next, 0, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);  // They are inactive now.
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

// Open MPI gives such a request a new handle when it is started again before its message has been received.
static void buffered(void) {
    MPI_Bsend_init(out, ROOM, INT, next, 0, WORLD, requests);
    for (int i = 0; i < 3; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
    for (int i = 0; i < 3; i++) MPI_Recv(in, ROOM, INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

static void freed_receive(void) {
    MPI_Irecv(in, ROOM, INT, previous, 0, WORLD, requests);
    MPI_Send(out, 7, INT, next, 0, WORLD);
    for (int done = 0; !done;) MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}

// Each type has gaps, is freed before its message completes, and leaves its handle to the next.
static void datatypes(void) {
    for (int blocks = 1; blocks <= 3; blocks++) {
        MPI_Datatype type;
        MPI_Type_vector(blocks, 2, 5, INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(in, 9, type, previous, 0, WORLD, &requests[0]);
        MPI_Isend(out, 1, type, next, 0, WORLD, &requests[1]);
        MPI_Type_free(&type);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

// The first goes from world rank 2 to 1, and the second from 0 to 1.
static void communicators(void) {
    for (int order = -1; order <= 1; order += 2) {
        MPI_Comm group;
        int own = 0;
        MPI_Comm_split(WORLD, 0, order * rank, &group);
        MPI_Comm_rank(group, &own);
        if (own == 0) MPI_Send(out, 2 + order, INT, 1, 0, group);
        if (own == 1) MPI_Recv(in, ROOM, INT, 0, 0, group, MPI_STATUS_IGNORE);
        MPI_Comm_free(&group);
    }
}

// Rank 0 is one side, and ranks 1 and 2 are the other.
static void two_sides(void) {
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank > 0 ? 0 : 1, 5, &inter);
    if (rank == 0) MPI_Send(out, 1, INT, 1, 0, inter);
    if (rank == 2) MPI_Recv(in, 1, INT, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 2, INT, rank == 0 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, inter);
    MPI_Gather(out, 3, INT, in, 3, INT, rank == 0 ? MPI_ROOT : 0, inter);
    MPI_Allgather(out, 4, INT, in, 4, INT, inter);
    MPI_Allreduce(out, in, 5, INT, MPI_SUM, inter);
    MPI_Reduce_scatter_block(out, in, rank == 0 ? 6 : 3, INT, MPI_SUM, inter);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

// The arguments that only the root needs are left invalid elsewhere.
static void rooted(void) {
    const int is_root = rank == 1;
    const MPI_Datatype at_root = is_root ? INT : MPI_DATATYPE_NULL;
    MPI_Bcast(in, 5, INT, 1, WORLD);
    MPI_Reduce(is_root ? MPI_IN_PLACE : out, in, 6, INT, MPI_SUM, 1, WORLD);
    MPI_Gather(out, 2, INT, in, 2, at_root, 1, WORLD);
    MPI_Scatter(out, 3, at_root, in, 3, INT, 1, WORLD);
    MPI_Gatherv(out, rank + 1, INT, in, is_root ? rising : NULL, starts, at_root, 1, WORLD);
    MPI_Scatterv(out, is_root ? rising : NULL, starts, at_root, in, rank + 1, INT, 1, WORLD);
}

static void among_all(void) {
    const int own[] = {rank + 1, rank + 1, rank + 1}, ones[] = {1, 1, 1}, places[] = {0, 64, 128};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE}, mine[] = {types[rank], types[rank], types[rank]};
    MPI_Barrier(WORLD);
    MPI_Allreduce(out, in, 2, INT, MPI_SUM, WORLD);
    MPI_Allgather(out, 3, INT, in, 3, INT, WORLD);
    MPI_Allgatherv(out, rank + 1, INT, in, rising, starts, INT, WORLD);
    MPI_Alltoall(out, 4, INT, in, 4, INT, WORLD);
    MPI_Alltoallv(out, rising, starts, INT, in, own, starts, INT, WORLD);
    MPI_Alltoallw(out, ones, places, types, in, ones, places, mine, WORLD);
    MPI_Reduce_scatter(out, in, rising, INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 5, INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 6, INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 7, INT, MPI_SUM, WORLD);
}

static void in_place(void) {
    const int both_ways[] = {rank + 1, rank + 2, rank + 3};
    MPI_Allreduce(MPI_IN_PLACE, in, 2, INT, MPI_MAX, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 3, INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, rising, starts, INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, both_ways, starts, INT, WORLD);
}

static void immediate(void) {
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Ibcast(in, 5, INT, 0, WORLD, &requests[1]);
    MPI_Iallreduce(out, in + 500, 2, INT, MPI_SUM, WORLD, &requests[2]);
    MPI_Iallgatherv(out, rank + 1, INT, in + 1000, rising, starts, INT, WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

// A line with open ends, a star around rank 0, and a ring that runs one way.
static void neighbours(void) {
    MPI_Comm line, star, loop;
    const MPI_Aint place = 0;
    const MPI_Datatype type = MPI_DOUBLE;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoallv(out, (int[]){1, 2}, starts, INT, in, (int[]){2, 1}, starts, INT, line);
    MPI_Graph_create(WORLD, RANKS, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &star);
    MPI_Neighbor_allgather(out, 10, INT, in, 10, INT, star);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, rising, 1, &next, rising, MPI_INFO_NULL, 0, &loop);
    MPI_Ineighbor_alltoallw(out, &rising[1], &place, &type, in, &rising[1], &place, &type, loop, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

// Only rank 0 acts, on world rank 2, which is rank 0 of the window.
static void one_sided(void) {
    MPI_Comm reversed;
    MPI_Win window;
    int* memory = NULL;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Win_allocate(ROOM, sizeof(int), MPI_INFO_NULL, reversed, &memory, &window);
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        MPI_Put(out, 1, INT, 0, 0, 1, INT, window);
        MPI_Put(out, 9, INT, MPI_PROC_NULL, 0, 9, INT, window);
        MPI_Get(in, 2, INT, 0, 10, 2, INT, window);
        MPI_Accumulate(out, 3, INT, 0, 20, 3, INT, MPI_SUM, window);
        MPI_Get_accumulate(out, 4, INT, in + 10, 4, INT, 0, 30, 4, INT, MPI_SUM, window);
        MPI_Fetch_and_op(out, in + 20, INT, 0, 40, MPI_NO_OP, window);
        MPI_Compare_and_swap(out, out + 1, in + 30, INT, 0, 50, window);
        MPI_Rget_accumulate(out, 5, INT, in + 40, 5, INT, 0, 60, 5, INT, MPI_NO_OP, window, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

// The world's handler stays fatal, so a wrapper that asked about these arguments would end the job.
static void errors(void) {
    MPI_Comm lenient;
    MPI_Status statuses[2];
    int kind = 0;
    MPI_Comm_dup(WORLD, &lenient);
    MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
    assert(MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 0, lenient) != MPI_SUCCESS);
    assert(MPI_Send(out, 1, INT, RANKS + 70, 0, lenient) != MPI_SUCCESS);
    assert(MPI_Bcast(out, -1, INT, 0, lenient) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(in, 8, INT, previous, 1, lenient, &requests[0]);
    MPI_Irecv(in + 8, 1, INT, previous, 2, lenient, &requests[1]);
    MPI_Ssend(out, 3, INT, next, 1, lenient);
    MPI_Ssend(out, 2, INT, next, 2, lenient);
    MPI_Error_class(MPI_Waitall(2, requests, statuses), &kind);
    assert(kind == MPI_ERR_IN_STATUS && statuses[0].MPI_ERROR == MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void file(void) {
    MPI_File shared;
    MPI_File_open(WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &shared);
    MPI_File_write_at_all(shared, rank * 40, out, 10, INT, MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
}

#if MPI_VERSION >= 4
static void fourth_version(void) {
    const MPI_Count counts[] = {1, 2, 3};
    const MPI_Aint places[] = {0, 100, 200};
    MPI_Allgatherv_c(out, rank + 1, INT, in, counts, places, INT, WORLD);
    MPI_Isendrecv(out, 4, INT, next, 0, in, ROOM, INT, previous, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Bcast_init(in, 5, INT, 0, WORLD, MPI_INFO_NULL, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
    MPI_Psend_init(out, 2, 3, INT, next, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 3, INT, previous, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}
#endif

// With an argument, it asks for MPI_THREAD_MULTIPLE, under which arguments are read before the call.
int main(int argc, char** argv) {
    static char buffer[16 * ROOM];
    MPI_Status statuses[REQUESTS];
    int level = 0;
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Buffer_attach(buffer, sizeof buffer);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    completions(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE);
    completions(statuses, statuses);
    void (*const parts[])(void) = {ring,          nobody,     modes,          persistent, buffered,
                                   freed_receive, datatypes,  communicators,  two_sides,  rooted,
                                   among_all,     in_place,   immediate,      neighbours, one_sided,
                                   errors,        one_caller, another_caller, file};
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) parts[part]();
#if MPI_VERSION >= 4
    fourth_version();
#endif
    if (rank == 0) puts("ok");
    return MPI_Finalize();
}
