// Writes a ball's surface straight into OpenGL vertex and index buffers, through CUDA interop.
//
// It needs no window: EGL makes a context on the card. A viewer would use its own context, and draw
// the buffers with glDrawElements where this reads them back.
#include <hauberk/hauberk.h>

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <cuda_gl_interop.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// Any OpenGL loader would do instead.
#define LOAD(type, name) const auto name = reinterpret_cast<type>(eglGetProcAddress(#name))

namespace {

void require(bool holds, const char *failure) {
  if (!holds) {
    std::fprintf(stderr, "%s\n", failure);
    std::exit(1);
  }
}

void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

// Makes an OpenGL context current on CUDA's first card.
void start_opengl() {
  LOAD(PFNEGLQUERYDEVICESEXTPROC, eglQueryDevicesEXT);
  LOAD(PFNEGLQUERYDEVICEATTRIBEXTPROC, eglQueryDeviceAttribEXT);
  EGLDeviceEXT devices[32];
  EGLint count = 0;
  require(eglQueryDevicesEXT && eglQueryDeviceAttribEXT && eglQueryDevicesEXT(32, devices, &count),
          "EGL has no driver");
  EGLDisplay display = EGL_NO_DISPLAY;
  for (EGLint i = 0; i < count && display == EGL_NO_DISPLAY; ++i) {
    EGLAttrib card = -1;
    if (eglQueryDeviceAttribEXT(devices[i], EGL_CUDA_DEVICE_NV, &card) && card == 0) {
      display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
    }
  }
  require(eglInitialize(display, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API),
          "EGL has no OpenGL on the CUDA card");
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
  require(context != EGL_NO_CONTEXT &&
              eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context),
          "EGL cannot make an OpenGL context");
}

// The distance from the surface of a ball in the middle of a cube, positive inside.
std::vector<float> ball(int size, double radius) {
  std::vector<float> voxels;
  const double middle = (size - 1) / 2.0;
  for (int z = 0; z < size; ++z) {
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        voxels.push_back(float(radius - std::hypot(x - middle, y - middle, z - middle)));
      }
    }
  }
  return voxels;
}

} // namespace

int main() {
  hb_context *context = nullptr;
  require(hb_context_create(nullptr, &context) == HB_OK, "there is no memory for a context");
  const auto ok = [&](hb_status status) { require(status == HB_OK, hb_context_error(context)); };
  ok(hb_context_set_device(context, HB_DEVICE_CUDA));
  start_opengl();
  LOAD(PFNGLCREATEBUFFERSPROC, glCreateBuffers);
  LOAD(PFNGLNAMEDBUFFERDATAPROC, glNamedBufferData);
  LOAD(PFNGLGETNAMEDBUFFERSUBDATAPROC, glGetNamedBufferSubData);

  // Count first, to learn the buffers' sizes.
  const double radius = 50;
  std::vector<float> voxels = ball(128, radius);
  const hb_volume volume{voxels.data(), HB_MEMORY_HOST, HB_FLOAT32, hb_grid_make(128, 128, 128)};
  hb_surface_options options = hb_surface_defaults();
  options.iso = 0;
  hb_surface *surface = nullptr;
  ok(hb_surface_count(context, &volume, &options, &surface));
  const int64_t points = hb_surface_points(surface);
  const int64_t triangles = hb_surface_triangles(surface);

  // The vertex buffer holds all the points, and then all the normals.
  const GLsizeiptr bytes[2] = {24 * points, 12 * triangles};
  GLuint buffers[2];
  cudaGraphicsResource *resources[2];
  void *mapped[2];
  glCreateBuffers(2, buffers);
  for (int i = 0; i < 2; ++i) {
    glNamedBufferData(buffers[i], bytes[i], nullptr, GL_DYNAMIC_DRAW);
    check(cudaGraphicsGLRegisterBuffer(&resources[i], buffers[i],
                                       cudaGraphicsRegisterFlagsWriteDiscard));
  }

  // Hauberk works on the stream that maps the buffers, so it starts only once they are CUDA's.
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  hb_context_set_stream(context, stream);
  check(cudaGraphicsMapResources(2, resources, stream));
  for (int i = 0; i < 2; ++i) {
    size_t size = 0;
    check(cudaGraphicsResourceGetMappedPointer(&mapped[i], &size, resources[i]));
  }
  auto *vertices = static_cast<float *>(mapped[0]);
  const hb_mesh mesh{vertices, vertices + 3 * points, mapped[1], HB_INT32, HB_MEMORY_DEVICE, points,
                     triangles};
  ok(hb_surface_write(surface, &mesh));
  check(cudaGraphicsUnmapResources(2, resources, stream));
  hb_surface_destroy(surface);

  // What OpenGL now has must enclose the ball.
  std::vector<float> coordinates(3 * points);
  std::vector<int32_t> corners(3 * triangles);
  glGetNamedBufferSubData(buffers[0], 0, 12 * points, coordinates.data());
  glGetNamedBufferSubData(buffers[1], 0, 12 * triangles, corners.data());
  const hb_mesh read{coordinates.data(), nullptr, corners.data(), HB_INT32,
                     HB_MEMORY_HOST,     points,  triangles};
  double enclosed = 0;
  ok(hb_mesh_measure(context, &read, &enclosed, nullptr));
  const double share = enclosed / (4 * std::acos(-1.0) / 3 * std::pow(radius, 3));
  std::printf("OpenGL holds %lld triangles, which enclose %.2f %% of the ball\n",
              static_cast<long long>(triangles), 100 * share);

  hb_context_destroy(context);
  check(cudaStreamDestroy(stream));
  for (cudaGraphicsResource *resource : resources) {
    check(cudaGraphicsUnregisterResource(resource));
  }
  return std::abs(share - 1) < 0.01 ? 0 : 1;
}
