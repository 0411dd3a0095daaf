"""Track geometry, camera model, registration, panorama and calibration."""
