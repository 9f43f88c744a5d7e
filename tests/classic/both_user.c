/* A library that is linked with one of the two APIs, or with neither. The build names it. */
const char *hipdnnGetErrorString(int status);

__attribute__((visibility("default"))) const char *USER(int status);

const char *USER(int status) {
    return hipdnnGetErrorString(status);
}
