// The calls that are wrapped. wrappers.cpp includes this once, with
//     CALL(name, pattern, form, has wide counts, letters)
// defined. call.h explains the letters. A call without letters for what it receives uses those for what it sends.
//
// MPI_Init, MPI_Initialized, MPI_Finalize, MPI_Comm_rank and the other inquiries are left out on purpose: programs look
// for those names to find out whether they run with MPI.

// clang-format off
#define PLAIN(name, pattern, letters) CALL(name, pattern, blocking, false, letters)
#define COUNTED(name) PLAIN(name, none, "")
// With its twin for large counts.
#define BOTH(name, pattern, form, letters) \
    CALL(name, pattern, form, false, letters) CALL(name##_c, pattern, form, true, letters)
#define SEND(name, immediate_name) \
    BOTH(name, send, blocking, "_ntp_c") \
    BOTH(immediate_name, send, immediate, "_ntp_cq") \
    BOTH(name##_init, send, persistent, "_ntp_cq")
#define COLLECTIVE(name, immediate_name, pattern, letters) \
    BOTH(name, pattern, blocking, letters) \
    BOTH(immediate_name, pattern, immediate, letters "q") \
    BOTH(name##_init, pattern, persistent, letters "_q")
#define ONE_SIDED(name, immediate_name, pattern, letters) \
    BOTH(name, pattern, blocking, letters) BOTH(immediate_name, pattern, immediate, letters "q")
#define FILE_ACCESS(name) BOTH(File_##name, none, blocking, "")
#define FILE_ACCESSES(verb) \
    FILE_ACCESS(verb)           FILE_ACCESS(i##verb) \
    FILE_ACCESS(verb##_at)      FILE_ACCESS(i##verb##_at) \
    FILE_ACCESS(verb##_all)     FILE_ACCESS(i##verb##_all)     FILE_ACCESS(verb##_all_begin) \
    FILE_ACCESS(verb##_at_all)  FILE_ACCESS(i##verb##_at_all)  FILE_ACCESS(verb##_at_all_begin) \
    FILE_ACCESS(verb##_shared)  FILE_ACCESS(i##verb##_shared) \
    FILE_ACCESS(verb##_ordered) FILE_ACCESS(verb##_ordered_begin) \
    COUNTED(File_##verb##_all_end) COUNTED(File_##verb##_at_all_end) COUNTED(File_##verb##_ordered_end)

SEND(Send, Isend)
SEND(Bsend, Ibsend)
SEND(Ssend, Issend)
SEND(Rsend, Irsend)
BOTH(Recv,              receive,          blocking,   "______S")
BOTH(Irecv,             receive,          immediate,  "___f__q")
BOTH(Recv_init,         receive,          persistent, "___f__q")
BOTH(Mrecv,             receive,          blocking,   "____S")
BOTH(Imrecv,            receive,          immediate,  "____q")
BOTH(Sendrecv,          send_and_receive, blocking,   "_ntp______cS")
BOTH(Sendrecv_replace,  send_and_receive, blocking,   "_ntp___cS")
BOTH(Isendrecv,         send_and_receive, immediate,  "_ntp____f_cq")
BOTH(Isendrecv_replace, send_and_receive, immediate,  "_ntp_f_cq")
CALL(Psend_init, send,                persistent, true, "_kntp_c_q")
CALL(Precv_init, partitioned_receive, persistent, true, "_kntf_c_q")
COUNTED(Probe) COUNTED(Iprobe) COUNTED(Mprobe) COUNTED(Improbe) COUNTED(Cancel) COUNTED(Request_get_status)
COUNTED(Pready) COUNTED(Pready_list) COUNTED(Pready_range) COUNTED(Parrived)

PLAIN(Start,        start,        "q")
PLAIN(Startall,     start,        "aq")
PLAIN(Wait,         complete,     "qS")
PLAIN(Test,         complete,     "qFS")
PLAIN(Waitall,      complete,     "aqS")
PLAIN(Testall,      complete,     "aqFS")
PLAIN(Waitany,      complete,     "aqiS")
PLAIN(Testany,      complete,     "aqiFS")
PLAIN(Waitsome,     complete,     "aqOIS")
PLAIN(Testsome,     complete,     "aqOIS")
PLAIN(Request_free, free_request, "q")

COUNTED(Barrier)
CALL(Ibarrier,     none, immediate,  false, "_q")
CALL(Barrier_init, none, persistent, false, "__q")
COLLECTIVE(Bcast,                Ibcast,                from_root,      "_ntpc")
COLLECTIVE(Scatter,              Iscatter,              from_root,      "_nt_mupc")
COLLECTIVE(Scatterv,             Iscatterv,             from_root,      "_N_t_mupc")
COLLECTIVE(Reduce,               Ireduce,               to_root,        "__nt_pc")
COLLECTIVE(Gather,               Igather,               to_root,        "_nt_mupc")
COLLECTIVE(Gatherv,              Igatherv,              to_root,        "_nt_M_upc")
COLLECTIVE(Allgather,            Iallgather,            all_gather,     "snt_muc")
COLLECTIVE(Allgatherv,           Iallgatherv,           all_gather,     "snt_M_uc")
COLLECTIVE(Alltoall,             Ialltoall,             all_to_all,     "snt_muc")
COLLECTIVE(Alltoallv,            Ialltoallv,            all_to_all,     "sN_t_M_uc")
COLLECTIVE(Alltoallw,            Ialltoallw,            all_to_all,     "sN_T_M_Uc")
COLLECTIVE(Allreduce,            Iallreduce,            all_reduce,     "__nt_c")
COLLECTIVE(Reduce_scatter,       Ireduce_scatter,       reduce_scatter, "__Nt_c")
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, reduce_scatter, "__nt_c")
COLLECTIVE(Scan,                 Iscan,                 scan,           "__nt_c")
COLLECTIVE(Exscan,               Iexscan,               scan,           "__nt_c")
COLLECTIVE(Neighbor_allgather,   Ineighbor_allgather,   neighbours,     "_nt_muc")
COLLECTIVE(Neighbor_allgatherv,  Ineighbor_allgatherv,  neighbours,     "_nt_M_uc")
COLLECTIVE(Neighbor_alltoall,    Ineighbor_alltoall,    neighbours,     "_nt_muc")
COLLECTIVE(Neighbor_alltoallv,   Ineighbor_alltoallv,   neighbours,     "_N_t_M_uc")
COLLECTIVE(Neighbor_alltoallw,   Ineighbor_alltoallw,   neighbours,     "_N_T_M_Uc")

ONE_SIDED(Put,            Rput,            put,         "_ntp___w")
ONE_SIDED(Get,            Rget,            get,         "_ntp___w")
ONE_SIDED(Accumulate,     Raccumulate,     put,         "_ntp____w")
ONE_SIDED(Get_accumulate, Rget_accumulate, put_and_get, "_nt_mup___ow")
PLAIN(Fetch_and_op,     put_and_get,      "__tp_ow")
PLAIN(Compare_and_swap, compare_and_swap, "___tp_w")
COUNTED(Win_fence) COUNTED(Win_post) COUNTED(Win_start) COUNTED(Win_complete) COUNTED(Win_wait) COUNTED(Win_test)
COUNTED(Win_lock) COUNTED(Win_lock_all) COUNTED(Win_unlock) COUNTED(Win_unlock_all) COUNTED(Win_sync)
COUNTED(Win_flush) COUNTED(Win_flush_all) COUNTED(Win_flush_local) COUNTED(Win_flush_local_all)
COUNTED(Win_create) COUNTED(Win_create_dynamic) COUNTED(Win_allocate) COUNTED(Win_allocate_shared)
PLAIN(Win_free, free_communicator, "")

COUNTED(Comm_dup) COUNTED(Comm_dup_with_info) COUNTED(Comm_idup) COUNTED(Comm_split) COUNTED(Comm_split_type)
COUNTED(Comm_create) COUNTED(Comm_create_group) COUNTED(Intercomm_create) COUNTED(Intercomm_merge)
COUNTED(Cart_create) COUNTED(Cart_sub) COUNTED(Graph_create)
COUNTED(Dist_graph_create) COUNTED(Dist_graph_create_adjacent)
COUNTED(Comm_spawn) COUNTED(Comm_spawn_multiple) COUNTED(Comm_accept) COUNTED(Comm_connect)
PLAIN(Comm_free,       free_communicator, "")
PLAIN(Comm_disconnect, free_communicator, "")

// ROMIO does its work with PMPI calls, which would pass for the program's if these were not wrapped.
FILE_ACCESSES(read)
FILE_ACCESSES(write)
COUNTED(File_open) COUNTED(File_close) COUNTED(File_delete) COUNTED(File_sync) COUNTED(File_preallocate)
COUNTED(File_set_view) COUNTED(File_set_size) COUNTED(File_set_info) COUNTED(File_set_atomicity)
COUNTED(File_seek_shared) COUNTED(File_get_position_shared)
    // clang-format on
