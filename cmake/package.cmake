# What `cmake --install` copies, and the .deb that `cpack` makes of the same files.
include(GNUInstallDirs)

install(TARGETS lakesync)
install(FILES deploy/systemd/lakesync.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/lakesync.env DESTINATION ${CMAKE_INSTALL_DATADIR}/lakesync)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "lakesync maintainers")
set(CPACK_PACKAGE_DESCRIPTION "An HTTP service and a command that refresh the SQL endpoint of a
Microsoft Fabric lakehouse and give a verdict for each table.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_modes.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/systemd/)
include(CPack)
