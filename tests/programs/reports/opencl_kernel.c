// Runs an OpenCL kernel again and again, until it has waited 0.5 s for it. Prints how long it did wait.

#define NO_BURNERS
#include "common.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const char* source =
    "kernel void iterate(global float* x) {"
    "    for (int i = 0; i < 5000000; ++i) x[0] = 1 / (x[0] + 3);"
    "}";

OWN_FRAME double await_kernel(cl_command_queue queue) {
    const double start = wall_now();
    CHECK(clFinish(queue) == CL_SUCCESS);
    return wall_now() - start;
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "iterate", NULL);
    float first = 1;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof first, &first, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) == CL_SUCCESS);

    double waited = 0;
    while (waited < 0.5) {
        const size_t items = 1;
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_SUCCESS);
        waited += await_kernel(queue);
    }
    printf("%f\n", waited);
    return 0;
}
