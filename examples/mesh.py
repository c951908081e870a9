"""Mesh the airway of /a/ for a solver, and a whole word for ParaView. Requires plugins/vtshape-mesh."""

from vtshape_mesh import BOUNDARIES, airway

import vtshape

speech = vtshape.predict(phones=[("p", 0.1), ("a", 0.2), ("p", 0.1), ("i", 0.15)])
speech.export("vowel.stl", time=0.2, unit="m", patches=True)
speech.export("papi.pvd")

mesh = airway(speech, time=0.2)
lip_boundary = mesh.extract_cells(mesh["boundary"] == BOUNDARIES["lips"])
print(f"/a/: airway volume {mesh.volume:.0f} cm³, lip opening {lip_boundary.area:.1f} cm²")
print("Wrote vowel.stl and papi.pvd")
