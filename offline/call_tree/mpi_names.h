#pragma once

#include <string>
#include <string_view>

namespace strobo::call_tree {

/// "MPI_Send" for PMPI_Send, mpi_send_, MPI_SEND, mpi_send_f08ts_ and ompi_send_f. Empty for a name of another form.
std::string mpi_call_named(std::string_view symbol);

}  // namespace strobo::call_tree
