' Tells Relinking about each workbook that opens.
Option Explicit

Private WithEvents host As Application

Private Sub Workbook_Open()
    Dim book As Workbook
    Set host = Application
    For Each book In Workbooks
        Welcome book
    Next book
End Sub

Private Sub host_WorkbookOpen(ByVal Wb As Workbook)
    Welcome Wb
End Sub

Private Sub host_NewWorkbook(ByVal Wb As Workbook)
    Welcome Wb
End Sub

' The blank workbook that Excel starts with raises neither event above. One that has left Protected View
' may not take changes until this event.
Private Sub host_WorkbookActivate(ByVal Wb As Workbook)
    Static seen As Boolean
    If Not seen Then Welcome Wb
    ServeWhenIdle
    seen = True
End Sub
