// Stands for an MPI library that no test can start. As it is, it is one of no known family, with only two calls. With
// -DRANKS=N it passes for MPICH on rank 5 of a job of that size, whose messages go nowhere.
int MPI_Send(void) { return 0; }
int MPI_Bcast(void) { return 0; }

#ifdef RANKS
#define ANSWER(name, value) \
    int PMPI_##name(int handle, int* answer) { return (void)handle, *answer = (value), 0; }
#define UNUSED(name) \
    int PMPI_##name(void) { __builtin_trap(); }

int MPIR_Dup_fn;
int PMPI_Initialized(int* flag) { return *flag = 1, 0; }
int PMPI_Finalized(int* flag) { return *flag = 0; }
int PMPI_Query_thread(int* level) { return *level = 0; }
int PMPI_Type_size_x(int type, long* size) { return *size = type >> 8 & 0xff, 0; }
// clang-format off
ANSWER(Comm_rank, 5) ANSWER(Comm_size, RANKS) ANSWER(Comm_test_inter, 0)
UNUSED(Comm_remote_size) UNUSED(Comm_group) UNUSED(Comm_remote_group) UNUSED(Win_get_group) UNUSED(Group_size)
UNUSED(Group_translate_ranks) UNUSED(Group_free) UNUSED(Topo_test) UNUSED(Cartdim_get) UNUSED(Cart_shift)
UNUSED(Graph_neighbors_count) UNUSED(Graph_neighbors) UNUSED(Dist_graph_neighbors_count) UNUSED(Dist_graph_neighbors)
UNUSED(Request_get_status)
// clang-format on
#endif
